package preflight

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
)

// A Transcript is a [Sink] that records an agent's system prompt as a log of
// named sections. It appends an entry when a section is added, changed or
// removed, and never alters an earlier one, so a provider's cache of the
// conversation so far stays valid. The rules of every folder visited stay in
// force, each within its scope.
//
// The zero Transcript is empty and ready to use. It is safe for concurrent
// use, and must not be copied. Package encoding/json saves and restores it
// through a pointer.
type Transcript struct {
	mu  sync.Mutex
	log // guarded by mu
}

type log struct {
	entries []Entry
	taken   int
	current map[string]int   // by name, the index of each section in force
	rules   map[string]rules // by scope
	last    *Instructions    // the latest update, if nothing has changed since
}

// rules records which version of a scope's file the model has, and how much of
// it. It is part of the stored format.
type rules struct {
	Scope  string `json:"scope"`
	Digest string `json:"sha256"`
	Shown  int    `json:"shown"`
}

// An Entry is one change to a [Transcript].
type Entry struct {
	// Name identifies the section. Instruction files use [SectionName].
	Name string
	// Text is the section's whole content, and empty if it was removed.
	Text string
	// Replaces reports that the entry overrides an earlier one of that name.
	Replaces bool
}

// String returns the entry as text for a model. An entry that replaces or
// removes a section says so.
func (e Entry) String() string {
	switch {
	case e.Text == "":
		return fmt.Sprintf("[Section %s is withdrawn and no longer applies.]", e.Name)
	case e.Replaces:
		return fmt.Sprintf("[Section %s, replacing its earlier text]\n%s", e.Name, e.Text)
	}
	return fmt.Sprintf("[Section %s]\n%s", e.Name, e.Text)
}

// SectionName returns the name that a [Transcript] gives to the rules of a
// [Section.Scope]: `rules:global`, `rules:"."` or `rules:"src/api"`.
func SectionName(scope string) string {
	if scope == globalScope {
		return "rules:global"
	}
	return "rules:" + strconv.Quote(scope)
}

// Update appends the sections of in that the model does not have yet, and
// removes those of in's folders whose file is gone or empty. Rules that the
// model already has in full are not sent again because a budget cut them.
func (t *Transcript) Update(in *Instructions) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if in == t.last {
		return
	}
	if !in.partial {
		t.removeMissing(in)
	}
	for i, shown := range in.sections {
		next := rules{Scope: shown.Scope, Digest: in.whole[i].digest, Shown: len(shown.Text)}
		if old := t.rules[next.Scope]; old.Digest == next.Digest && old.Shown >= next.Shown {
			continue
		}
		if t.rules == nil {
			t.rules = map[string]rules{}
		}
		t.rules[next.Scope] = next
		t.set(SectionName(next.Scope), shown.String())
	}
	t.last = in
}

func (l *log) removeMissing(in *Instructions) {
	i := len(in.sections) - 1
	for scope := in.folder; ; scope = enclosing(scope) {
		if i >= 0 && in.sections[i].Scope == scope {
			i--
		} else if _, ok := l.rules[scope]; ok {
			delete(l.rules, scope)
			l.set(SectionName(scope), "")
		}
		if scope == globalScope {
			return
		}
	}
}

// Set gives a section new text, such as the host's own system prompt. It
// appends nothing if the text is unchanged. Empty text removes the section.
func (t *Transcript) Set(name, text string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.set(name, text) {
		t.last = nil
		maps.DeleteFunc(t.rules, func(scope string, _ rules) bool { return SectionName(scope) == name })
	}
}

// Remove withdraws a section, if it is in force. A folder's rules come back
// with the next call that they govern.
func (t *Transcript) Remove(name string) { t.Set(name, "") }

func (l *log) set(name, text string) (changed bool) {
	i, inForce := l.current[name]
	switch {
	case inForce && l.entries[i].Text == text, !inForce && text == "":
		return false
	case text == "":
		delete(l.current, name)
	case l.current == nil:
		l.current = map[string]int{name: len(l.entries)}
	default:
		l.current[name] = len(l.entries)
	}
	l.entries = append(l.entries, Entry{Name: name, Text: text, Replaces: inForce})
	return true
}

// Take returns the entries appended since the last Take. Add them to the
// conversation after the tool results, before the next request.
func (t *Transcript) Take() []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	fresh := slices.Clone(t.entries[t.taken:])
	t.taken = len(t.entries)
	return fresh
}

// Entries returns the whole log, oldest first.
func (t *Transcript) Entries() []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.entries)
}

// Current returns one entry for each section in force, oldest first. It is
// what a fresh or compacted conversation needs.
func (t *Transcript) Current() []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	var current []Entry
	for _, i := range slices.Sorted(maps.Values(t.current)) {
		current = append(current, Entry{Name: t.entries[i].Name, Text: t.entries[i].Text})
	}
	return current
}
