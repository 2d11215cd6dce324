// Package glob matches file patterns one folder at a time, so that a walk can
// leave out the folders in which nothing can match.
package glob

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/text/unicode/norm"
)

// A Pattern is what remains to be matched below some folder. The empty Pattern
// matches nothing. Patterns never change, and are safe for concurrent use.
type Pattern []*segment

// A segment is the part of a pattern between two slashes.
type segment struct {
	text     string
	literal  string // the one name that it spells out, if it has no wildcard
	middle   string // plain text that a name must hold
	tail     string // and must end in
	tailOnly bool   // that is all it takes
	next     *segment
}

const anyFolders = "**"

// Compile parses slash-separated patterns, of which a path must match one.
// They may hold `*`, `?`, `[a-z]`, `{a,b}`, `**` and backslash escapes.
func Compile(patterns ...string) (Pattern, error) {
	var p Pattern
	total := 0
	for _, pattern := range patterns {
		if len(pattern) > maxLen {
			return nil, fmt.Errorf("it is longer than %d bytes", maxLen)
		}
		if !doublestar.ValidatePattern(pattern) {
			return nil, errors.New(`a [ or { is not closed, or a \ ends it; write \[ or \{ for the character itself`)
		}
		plain, err := expand(nil, pattern)
		if err != nil {
			return nil, err
		}
		if total += len(plain); total > maxInList {
			return nil, fmt.Errorf("it has more than %d alternatives in all", maxInList)
		}
		for _, one := range plain {
			// An accent is part of its letter in some names, and follows it in others.
			for _, form := range slices.Compact([]string{norm.NFC.String(one), one, norm.NFD.String(one)}) {
				p = p.with(chain(form))
			}
		}
	}
	return p, nil
}

func chain(pattern string) (first *segment) {
	for _, text := range slices.Backward(strings.Split(pattern, "/")) {
		if text == "" || text == "." {
			continue
		}
		if text == anyFolders && first == nil {
			first = &segment{text: "*", tailOnly: true}
		}
		const special = `*?[]\`
		tail, middle := text[strings.LastIndexAny(text, special)+1:], strings.TrimLeft(text, "*")
		middle = middle[:max(strings.IndexAny(middle, special), 0)]
		first = &segment{text: text, literal: literal(text), middle: middle, tail: tail, tailOnly: text == "*"+tail, next: first}
	}
	return first
}

func literal(text string) string {
	var name []byte
	for i := 0; i < len(text); i++ {
		if strings.IndexByte("*?[", text[i]) >= 0 {
			return ""
		}
		if text[i] == '\\' && i+1 < len(text) {
			i++
		}
		name = append(name, text[i])
	}
	return string(name)
}

// Escape returns the pattern that matches just path.
func Escape(path string) string { return escaper.Replace(path) }

var escaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

// with adds s and, as `**` may match no folder, what follows that.
func (p Pattern) with(s *segment) Pattern {
	for ; s != nil && !slices.Contains(p, s); s = s.next {
		if p = append(p, s); s.text != anyFolders {
			break
		}
	}
	return p
}

func (s *segment) matches(name string) bool {
	if !strings.HasSuffix(name, s.tail) || !strings.Contains(name, s.middle) {
		return false
	}
	// A name such as "[id]" also matches itself, as it does in a shell.
	return s.tailOnly || name == s.text || doublestar.MatchUnvalidated(s.text, name)
}

// Match reports whether an entry called name matches.
func (p Pattern) Match(name string) bool {
	for _, s := range p {
		if s.next == nil && s.matches(name) {
			return true
		}
	}
	return false
}

// Spelling returns the alternatives of p that give name with no wildcard.
func (p Pattern) Spelling(name string) (spelling Pattern) {
	for _, s := range p {
		if name == s.literal || name == s.text {
			spelling = append(spelling, s)
		}
	}
	return spelling
}

// Enter returns what remains to be matched inside the folder called name.
func (p Pattern) Enter(name string) Pattern {
	inside := make(Pattern, 0, 8)
	for _, s := range p {
		if s.text == anyFolders {
			inside = inside.with(s)
		} else if s.next != nil && s.matches(name) {
			inside = inside.with(s.next)
		}
	}
	if slices.Equal(inside, p) { // as it mostly is after **
		return p
	}
	return append(Pattern(nil), inside...)
}
