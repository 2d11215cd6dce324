package preflight

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/depends"
)

const (
	globalScope = ""
	rootScope   = "."
)

// Instructions are the rules in force for the files of one folder.
// They never change, so any number of goroutines and agents may share them.
type Instructions struct {
	folder   string
	sections []Section
	whole    []original // sections before they had to share the budget
	partial  bool
	links
}

// The aliases keep the embedded fields unexported.
type (
	links     = depends.Files
	fileNames = depends.Names
)

// A Section is the content of one instruction file.
type Section struct {
	// Source names the file, slash-separated and relative to the root.
	// The global file is named as in [LoaderOptions].
	Source string
	// Scope is the folder that the rules govern, in the same form: "." for
	// the root, and empty for the global file.
	Scope string
	// Text is UTF-8 with "\n" line ends. The files that it imports follow the
	// file's own text, each under a line that names it.
	Text string
	// Cut reports that the budget left out the end of the text, or all of it.
	Cut bool
}

// An original is a section as it was read, and what tells it from other versions.
type original struct {
	Section
	digest string
}

// Sections returns the files found, from the most general to the most specific.
func (in *Instructions) Sections() []Section { return slices.Clone(in.sections) }

// Partial reports that a lookup failed or timed out, so that rules which are
// missing here may still exist.
func (in *Instructions) Partial() bool { return in.partial }

// String returns all sections as text for a model.
func (in *Instructions) String() string {
	parts := make([]string, len(in.sections))
	for i, section := range in.sections {
		parts[i] = section.String()
	}
	return strings.Join(parts, "\n\n")
}

// String returns the section as text for a model: a line that gives its source
// and scope, the rules, and a mark if they were cut. Names are quoted, so that
// a line break in one cannot start a rule of its own.
func (s Section) String() string {
	var b strings.Builder
	fmt.Fprintf(&b, "Instructions from %q, for ", s.Source)
	switch s.Scope {
	case globalScope:
		b.WriteString("all files. Those of a folder take precedence.")
	case rootScope:
		b.WriteString("the whole project. Those of a subfolder take precedence.")
	default:
		fmt.Fprintf(&b, "files under %q only. Deeper folders take precedence.", s.Scope+"/")
	}
	if s.Text != "" {
		b.WriteString("\n\n")
		b.WriteString(s.Text)
	}
	if s.Cut {
		b.WriteString("\n\n[Cut to fit the instruction budget. Read the file for the rest.]")
	}
	return b.String()
}

// within returns the section with at most size bytes of text.
func (s Section) within(size int) Section {
	if len(s.Text) <= size {
		return s
	}
	for size > 0 && !utf8.RuneStart(s.Text[size]) {
		size--
	}
	s.Text, s.Cut = s.Text[:size], true
	return s
}

// add appends the most specific section, which has first call on the budget.
// It is for use before in is published.
func (in *Instructions) add(section Section, budget int) {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %t\n%s", section.Source, section.Cut, section.Text))
	in.whole = append(slices.Clip(in.whole), original{section, hex.EncodeToString(sum[:])})
	in.sections = make([]Section, len(in.whole))
	for i, whole := range slices.Backward(in.whole) {
		in.sections[i] = whole.within(budget)
		budget -= len(in.sections[i].Text)
		if in.sections[i].Cut {
			budget = 0
		}
	}
}

// fallback returns in as a stand-in for instructions that could not be had.
func (in *Instructions) fallback() *Instructions {
	partial := *in
	partial.partial = true
	return &partial
}
