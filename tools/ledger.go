package tools

import (
	"math"
	"os"
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

// generation is how many files a ledger is sure to remember. It holds at most twice that.
const generation = 50_000

// ledgers holds a ledger for each agent, for as long as the agent's executor lives.
type ledgers struct {
	direct ledger
	agents sync.Map // weak.Pointer[batch.Executor] to *ledger
}

func (l *ledgers) of(agent *batch.Executor) *ledger {
	if agent == nil {
		return &l.direct
	}
	key := weak.Make(agent)
	found, ok := l.agents.Load(key)
	if !ok {
		if found, ok = l.agents.LoadOrStore(key, new(ledger)); !ok {
			runtime.AddCleanup(agent, l.agents.Delete, any(key))
		}
	}
	return found.(*ledger)
}

// A sighting is what an agent last saw of a file.
type sighting struct {
	name    string
	version version
	// unread is what the agent has yet to read of this version, after a change
	// that it did not make. It is empty if the agent is up to date.
	unread []lineRange
}

// A lineRange is the lines from first up to next.
type lineRange struct{ first, next int }

const endOfFile = math.MaxInt

var allLines = []lineRange{{1, endOfFile}}

// without returns a new list of the lines that are in ranges and not in cut.
func without(ranges []lineRange, cut lineRange) (rest []lineRange) {
	for _, r := range ranges {
		for _, part := range []lineRange{{r.first, min(r.next, cut.first)}, {max(r.first, cut.next), r.next}} {
			if part.first < part.next {
				rest = append(rest, part)
			}
		}
	}
	return rest
}

// A ledger is one agent's sightings. They are filed under folded names, since on
// some volumes those are one file.
type ledger struct {
	reading       sync.Mutex // makes noteRead one step, as Reads of a file run together
	mu            sync.Mutex
	recent, older map[string][]sighting
}

// last returns the agent's latest sighting of a file.
func (l *ledger) last(root *os.Root, name string) (sighting, bool) {
	l.mu.Lock()
	candidates := l.under(preflight.Key(name))
	l.mu.Unlock()
	for _, seen := range slices.Backward(candidates) {
		if seen.name == name || sameFile(root, seen.name, name) {
			return seen, true
		}
	}
	return sighting{}, false
}

func (l *ledger) under(key string) []sighting {
	if found, ok := l.recent[key]; ok {
		return found
	}
	return l.older[key]
}

func (l *ledger) note(seen sighting) {
	key := preflight.Key(seen.name)
	l.mu.Lock()
	defer l.mu.Unlock()
	// A copy, since last reads the slice without the mutex.
	others := slices.DeleteFunc(slices.Clone(l.under(key)), func(old sighting) bool { return old.name == seen.name })
	if l.recent == nil || len(l.recent) >= generation {
		l.recent, l.older = make(map[string][]sighting), l.recent
	}
	l.recent[key] = append(others, seen)
}

// noteRead records the lines that the agent was shown. After a foreign change it
// takes all lines to catch up, or a look at the top would let Write undo a change
// below. They count in any order, since the Reads of a batch end in any order.
func (l *ledger) noteRead(root *os.Root, name string, now version, shown lineRange) {
	l.reading.Lock()
	defer l.reading.Unlock()
	seen, known := l.last(root, name)
	if known && seen.version != now {
		seen.unread = allLines
	}
	l.note(sighting{name: name, version: now, unread: without(seen.unread, shown)})
}

// noteLinks passes the agent's own change on to the file's other names.
func (l *ledger) noteLinks(root *os.Root, name string, before, after version) {
	var alike []sighting
	l.mu.Lock()
	for _, files := range []map[string][]sighting{l.recent, l.older} {
		for key := range files {
			for _, seen := range l.under(key) {
				if seen.version == before && len(seen.unread) == 0 {
					alike = append(alike, seen)
				}
			}
		}
	}
	l.mu.Unlock()
	for _, seen := range alike {
		if sameFile(root, seen.name, name) {
			l.note(sighting{name: seen.name, version: after})
		}
	}
}

func sameFile(root *os.Root, a, b string) bool {
	infoA, errA := root.Lstat(a)
	infoB, errB := root.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}
