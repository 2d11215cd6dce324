package timeline

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/paths"
)

const (
	maxText    = 200 // characters kept of a name, label or path
	maxPath    = 32  // characters shown of a path
	maxIndent  = 12
	maxReasons = 3
	// Preparation and its queue are noted only above this share of the whole.
	notableShare = 50
)

// label names a row.
func (t Timeline) label(r *row) string {
	if r.number > 0 {
		return fmt.Sprintf("batch %d: %s", r.number, count(r.calls, "call"))
	}
	detail := r.label
	if detail == "" && r.path != "" {
		detail = t.path(r, r.path)
		if r.pathCount > 1 {
			detail += fmt.Sprintf(" and %d more", r.pathCount-1)
		}
	}
	return strings.TrimSpace(fmt.Sprintf("#%d %s %s", r.index, r.name, detail))
}

func (r *row) indent() int { return min(r.depth, maxIndent) }

// path shows a path or a resource of r. Of a long one it keeps the end, which says the most.
func (t Timeline) path(r *row, path string) string {
	if !r.apart {
		if rest, inside := paths.BelowOS(filepath.Clean(t.Root), path); inside {
			path = rest
		}
		path = filepath.ToSlash(path)
	}
	if extra := utf8.RuneCountInString(path) - maxPath; extra > 0 {
		for range extra + 1 {
			_, size := utf8.DecodeRuneInString(path)
			path = path[size:]
		}
		path = "…" + path
	}
	return plain(path)
}

// notes says where a row's time went and how it ended.
func (t Timeline) notes(r *row) []string {
	var notes []string
	note := func(p phase, least time.Duration, format string) {
		if sum, entered := r.total(p); entered && sum >= least {
			notes = append(notes, fmt.Sprintf(format, duration(sum)))
		}
	}
	notable := t.length/notableShare + 1
	if r.open {
		notes = append(notes, "unfinished")
	} else if r.failed() || r.status == batch.StatusPaused {
		notes = append(notes, r.status.String())
	}
	if r.broke {
		notes = append(notes, "the response broke off")
	}
	if r.restored {
		notes = append(notes, "from the journal")
	}
	if r.number > 0 {
		if r.warned {
			notes = append(notes, "the journal failed")
		}
		note(toolWait, 0, "tool wait %s")
		note(streaming, notable, "streamed %s")
		return notes
	}
	note(running, 0, "ran %s")
	note(asking, 0, "prompt %s")
	note(background, 0, "background %s")
	if r.why != "" {
		notes = append(notes, "barrier: "+r.why)
	}
	if waited := t.waited(r, notable); waited != "" {
		notes = append(notes, waited)
	}
	note(preparing, notable, "prepared %s")
	if r.warned {
		notes = append(notes, "instruction files unread")
	}
	return notes
}

func (r *row) failed() bool {
	return r.status != 0 && r.status != batch.StatusSucceeded && r.status != batch.StatusPaused
}

// waited gives a call's waits with the longest first, or "" if it had none.
func (t Timeline) waited(r *row, notable time.Duration) string {
	var spans []span
	var sum time.Duration
	for _, s := range r.spans {
		if s.phase == queued && s.length() >= notable && r.index > 0 {
			s.waits = []batch.Wait{{Cause: "preparation", Calls: []int{r.index - 1}}}
		}
		if len(s.waits) > 0 {
			spans, sum = append(spans, s), sum+s.length()
		}
	}
	if len(spans) == 0 {
		return ""
	}
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Compare(b.length(), a.length()) })
	var reasons []string
	for _, s := range spans {
		for _, wait := range s.waits {
			if reason := t.reason(r, wait); len(reasons) <= maxReasons && !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	if len(reasons) > maxReasons {
		reasons[maxReasons] = "more"
	}
	return fmt.Sprintf("waited %s for %s", duration(sum), strings.Join(reasons, " and "))
}

func (t Timeline) reason(r *row, wait batch.Wait) string {
	switch wait.Cause {
	case batch.CauseResponse:
		return "the response"
	case batch.CauseSlot:
		return "a slot"
	case batch.CauseLock:
		return strings.TrimSuffix("a lock on "+t.path(r, wait.Path), " on ")
	}
	why := plain(string(wait.Cause))
	if inLabel := r.label == "" && r.pathCount == 1; wait.Path != "" && !inLabel {
		why += " " + t.path(r, wait.Path)
	}
	return batch.Wait{Cause: batch.Cause(why), Calls: wait.Calls}.String()
}

// plain returns a bounded copy of s in which all that is not printable is a Go escape.
func plain(s string) string {
	var out strings.Builder
	for n := 0; s != ""; n++ {
		if n == maxText {
			out.WriteString("…")
			break
		}
		r, size := utf8.DecodeRuneInString(s)
		if strconv.IsPrint(r) && (r != utf8.RuneError || size > 1) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.Quote(s[:size]), `"`))
		}
		s = s[size:]
	}
	return out.String()
}

// clip shortens s to at most n characters.
func clip(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n-1, 0)]) + "…"
}

// duration gives d to three digits, or to the second from a minute up.
func duration(d time.Duration) string {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	if d >= time.Minute {
		unit = time.Second
	}
	return d.Round(unit).String()
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
