// Package ledger records what a reader, usually a model, has seen of files, so
// that a write can refuse to destroy the rest.
//
// Knowledge arrives in two ways. The reader's own changes count at once, since
// it wrote them. What a call shows is only a [View] until the executor commits
// it: by then a hook may have changed the text, a budget may have cut it, and
// later calls of the batch may have edited the file.
package ledger

import (
	"context"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"
)

// generation is how many files a ledger is sure to remember. It holds at most twice that.
const generation = 50_000

// A File is one file with one content.
type File struct {
	// Path is resolved and absolute.
	Path string
	// ID is shared by all names of the file, and is empty if it has only one.
	// It must not look like a Path.
	ID      string
	Version Version
}

// A Ledger is one reader's record. The zero value is ready, and it is safe for concurrent use.
type Ledger struct {
	// Life ends when the reader does, and is nil if that is not known. It is set before the first use.
	Life context.Context

	outer *Ledger // what this reader knows without having read it; set once

	mu            sync.Mutex         // guards what follows; taken before that of outer
	recent, older map[string]history // by path and by ID
	clock         int64              // the latest stamp; used in the outermost ledger only
}

// Outermost returns the agent's own ledger, which stands for that agent.
func (l *Ledger) Outermost() *Ledger {
	for l.outer != nil {
		l = l.outer
	}
	return l
}

// Empty reports whether nothing is known, in the ledgers around l either.
func (l *Ledger) Empty() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.recent) == 0 && (l.outer == nil || l.outer.Empty())
}

// A Verdict says how much of a file the reader knows.
type Verdict struct {
	// Known means that there is a record of the file, in whatever version.
	Known bool
	// Unseen is the first line that the reader has not seen, or 0 if there is none.
	Unseen int
	// Changed means that lines are unseen because somebody else changed the file.
	Changed bool
}

// Check says how much of f the reader knows.
func (l *Ledger) Check(f File) Verdict {
	h := l.find(f)
	switch {
	case !h.known():
		return Verdict{Unseen: 1}
	case h.current().Version != f.Version:
		return Verdict{Known: true, Unseen: 1, Changed: true}
	}
	return Verdict{Known: true, Unseen: h.current().Seen.firstGap(), Changed: h.Changed}
}

// Wrote records that the reader supplied all of f, or knows it to be [Missing].
func (l *Ledger) Wrote(f File) {
	l.learn(f, sighting(f, l.now(), allLines))
}

// Edited records the reader's own change of a part of a file, which had the
// version before and is now f. The texts are the two contents as Read decodes them.
// The ledgers around l stay current too.
func (l *Ledger) Edited(f File, before Version, oldText, newText []byte) {
	change := everything
	if l.outer != nil || l.Check(File{f.Path, f.ID, before}).Unseen != 0 {
		change = difference(oldText, newText)
	}
	h := history{ID: f.ID, Stamp: l.now(), Revisions: []revision{{Version: before, Next: change}, {Version: f.Version}}}
	for ; l != nil; l = l.outer {
		l.learn(f, h)
	}
}

// learn merges h with all that l knows of f, and files it under each name.
func (l *Ledger) learn(f File, h history) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h = merge(l.findLocked(f), h)
	l.putLocked(key(f.Path), h)
	if f.ID != "" {
		l.putLocked(f.ID, h)
	}
}

func (l *Ledger) find(f File) history {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.findLocked(f)
}

func (l *Ledger) findLocked(f File) history {
	h := l.getLocked(key(f.Path))
	if f.ID != "" {
		h = merge(h, l.getLocked(f.ID))
	}
	if l.outer != nil {
		h = merge(l.outer.find(f), h)
	}
	return h
}

func (l *Ledger) getLocked(key string) history {
	if h, ok := l.recent[key]; ok {
		return h
	}
	return l.older[key]
}

func (l *Ledger) putLocked(key string, h history) {
	if _, ok := l.recent[key]; !ok && (l.recent == nil || len(l.recent) >= generation) {
		l.recent, l.older = make(map[string]history), l.recent
	}
	l.recent[key] = h
}

// key returns a path in a form that survives JSON, which mends invalid UTF-8.
func key(path string) string {
	if utf8.ValidString(path) {
		return path
	}
	return strconv.QuoteToASCII(path)
}

// now returns a stamp that is later than any which l has seen. It follows the
// wall clock where it can, so that records from two processes have an order too.
func (l *Ledger) now() int64 { return l.advance(time.Now().UnixMicro()) }

func (l *Ledger) advance(to int64) int64 {
	for l.outer != nil {
		l = l.outer
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.clock = max(l.clock+1, to)
	return l.clock
}
