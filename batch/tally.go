package batch

import (
	"iter"
	"reflect"
	"strings"
	"sync"

	"github.com/toolbatch/toolbatch/pathlock"
)

var processWrites tally

// A tally counts the writes that overlap the paths which open prompts are about. It keeps
// a counter for each such path and each folder above it, so a write is not compared with
// every prompt, and it keeps nothing while no prompt is open.
type tally struct {
	mu       sync.Mutex // guards the map and its counters
	counters map[spot]*counter
}

type counter struct {
	followers int // of this path, or of one below it
	at        int // writes of this very path
	below     int // writes below it
}

// A spot is a path under one Locker. Tenants with a Locker each may use the same names for different files.
type spot struct {
	locker pathlock.Locker // nil for one that cannot be compared
	key    string          // with no final slash
}

func (x *execution) spotOf(key string) spot {
	s := spot{key: strings.TrimSuffix(key, "/")}
	if locker := x.batch.exec.opts.Locker; reflect.ValueOf(locker).Comparable() {
		s.locker = locker
	}
	return s
}

// upwards yields s, and then each folder above it.
func (s spot) upwards() iter.Seq[spot] {
	return func(yield func(spot) bool) {
		for at := s; yield(at) && at.key != ""; {
			at.key = parentName(at.key)
		}
	}
}

// follow counts the writes that overlap s until unfollow, and returns the count that it starts from.
func (t *tally) follow(s spot) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	for at := range s.upwards() {
		entryOf(&t.counters, at).followers++
	}
	return t.countLocked(s)
}

func (t *tally) unfollow(s spot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for at := range s.upwards() {
		t.counters[at].followers--
		if t.counters[at].followers == 0 {
			delete(t.counters, at)
		}
	}
	if len(t.counters) == 0 {
		t.counters = nil // a map keeps its size
	}
}

// count returns the writes at, above and below s, which must be followed.
func (t *tally) count(s spot) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.countLocked(s)
}

func (t *tally) countLocked(s spot) int {
	writes := t.counters[s].below
	for at := range s.upwards() {
		writes += t.counters[at].at
	}
	return writes
}

// add counts a write of s.
func (t *tally) add(s spot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for at := range s.upwards() {
		switch c := t.counters[at]; {
		case c == nil:
		case at == s:
			c.at++
		default:
			c.below++
		}
	}
}

func (t *tally) isIdle() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.counters == nil
}
