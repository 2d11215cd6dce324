package batch

import (
	"context"
	"strings"
	"sync"
	"unicode/utf8"
)

// How much progress of one call may wait for the handler.
const (
	maxBacklogEvents = 256
	maxBacklogBytes  = 256 << 10
)

// Progress reports text, such as more output of a command, in an [EventProgress] of
// the running call that was given ctx. It never blocks. If the handler falls behind,
// texts are joined, and past 256 KiB the oldest bytes are dropped.
//
// Progress does nothing outside a running call, or without Options.OnEvent.
func Progress(ctx context.Context, text string) {
	x := frameOf(ctx).run()
	if x == nil || x.batch.exec.events == nil || text == "" {
		return
	}
	x.batch.mu.Lock()
	defer x.batch.mu.Unlock()
	if x.state != running {
		return
	}
	if x.backlog == nil {
		x.backlog = new(backlog)
	}
	if x.backlog.add(text) {
		x.batch.exec.events.post(x.eventLocked(EventProgress), x.backlog)
	}
}

// A backlog holds the text of one call's queued progress events, so that it can still
// be joined or dropped. It is a window on the stream of all that the call has reported.
type backlog struct {
	mu        sync.Mutex // guards the rest
	text      []byte
	start     int   // where text begins in the stream
	ends      []int // where each queued event ends in it
	delivered int   // where the last delivered event ended
}

// add reports whether text needs an event of its own.
func (l *backlog) add(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := l.start + len(l.text) + len(text)
	l.text = append(l.text, text[max(len(text)-maxBacklogBytes, 0):]...)
	l.text = l.text[max(len(l.text)-maxBacklogBytes, 0):]
	l.start = end - len(l.text)
	if len(l.ends) == maxBacklogEvents {
		l.ends[len(l.ends)-1] = end
		return false
	}
	l.ends = append(l.ends, end)
	return true
}

// fill gives the oldest queued event its text. It reports false if all of that was dropped.
func (l *backlog) fill(event *Event) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	end := l.ends[0]
	l.ends = l.ends[1:]
	if end <= l.start {
		return false
	}
	text := string(l.text[:end-l.start])
	if l.start > l.delivered {
		// The drop may have split a character.
		text = strings.TrimLeft(text, string(utf8.RuneError))
	}
	event.Text, event.Dropped = text, end-len(text)-l.delivered
	l.text, l.start, l.delivered = l.text[end-l.start:], end, end
	return true
}
