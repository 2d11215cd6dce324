// Package ignore decides which entries of a tree git would ignore.
//
// Package gitignore does the matching. This package makes that cheap enough for
// a walk: it asks only about the rules whose plain text fits the name, and
// never about the folders above, which a walk has already passed.
package ignore

import (
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"
)

// A File is one parsed ignore file.
type File struct {
	dir     string           // what its rules are relative to: empty, or ending in a slash
	endings map[byte][]*rule // rules by the last byte of the names that they can match
	rest    []*rule          // rules that end in a wildcard
}

type rule struct {
	line     int
	negated  bool
	anchored bool // matched against the path, not the name
	dirOnly  bool

	// Plain text that the folder, and the name, must have.
	lead, head, middle, tail string

	pattern string
	compile sync.Once
	matcher *gitignore.Matcher
}

// Parse reads the rules in content. They apply below dir, which is empty or ends in a slash.
func Parse(dir, content string) *File {
	f := &File{dir: dir, endings: map[byte][]*rule{}}
	number := 0
	for line := range strings.SplitSeq(strings.TrimPrefix(content, "\ufeff"), "\n") {
		number++
		if line == "" || line == "\r" || line[0] == '#' {
			continue
		}
		if r := parseRule(line, number); r.tail != "" {
			last := r.tail[len(r.tail)-1]
			f.endings[last] = append(f.endings[last], r)
		} else {
			f.rest = append(f.rest, r)
		}
	}
	return f
}

func parseRule(line string, number int) *rule {
	r := &rule{line: number}
	r.pattern, r.negated = strings.CutPrefix(line, "!")
	text := strings.TrimRight(strings.TrimSuffix(r.pattern, "\r"), " ")
	text, r.dirOnly = strings.CutSuffix(text, "/")
	r.anchored = strings.Contains(text, "/")
	text = strings.TrimPrefix(text, "/")

	const special = `*?[]\`
	plainStart := func(s string) string {
		if i := strings.IndexAny(s, special); i >= 0 {
			return s[:i]
		}
		return s
	}
	nameAt := strings.LastIndexByte(text, '/') + 1
	name := text[nameAt:]
	r.lead = plainStart(text[:nameAt])
	r.head = plainStart(name)
	r.middle = plainStart(strings.TrimLeft(name, "*"))
	r.tail = name[strings.LastIndexAny(name, special)+1:]
	return r
}

func (r *rule) matches(dir, name string, isDir bool) bool {
	if r.dirOnly && !isDir || !strings.HasPrefix(name, r.head) || !strings.HasSuffix(name, r.tail) ||
		!strings.HasPrefix(dir, r.lead) || !strings.Contains(name, r.middle) {
		return false
	}
	r.compile.Do(func() {
		// As a negation, the rule is not applied to the folders above the path.
		r.matcher = gitignore.New("")
		r.matcher.AddPatterns([]byte("!"+r.pattern), "")
	})
	if r.anchored {
		name = dir + name
	}
	if isDir {
		name += "/"
	}
	return r.matcher.MatchDetail(name).Matched
}

// lastMatch returns the last rule that matches, or nil.
func (f *File) lastMatch(dir, name string, isDir bool) (last *rule) {
	dir = dir[len(f.dir):]
	for _, rules := range [...][]*rule{f.endings[name[len(name)-1]], f.rest} {
		for i := len(rules) - 1; i >= 0 && (last == nil || rules[i].line > last.line); i-- {
			if rules[i].matches(dir, name, isDir) {
				last = rules[i]
			}
		}
	}
	return last
}

// Rules are the ignore files in force in a folder. A nil *Rules ignores
// nothing. Rules never change, and are safe for concurrent use.
type Rules struct {
	file  *File
	outer *Rules
}

// With returns r overridden by f, which may be nil.
func (r *Rules) With(f *File) *Rules {
	if f == nil {
		return r
	}
	return &Rules{f, r}
}

// Ignores reports whether the entry called name in dir is ignored, given that
// dir is not. Dir is empty or ends in a slash, and is at or below every file of r.
func (r *Rules) Ignores(dir, name string, isDir bool) bool {
	for ; r != nil; r = r.outer {
		if last := r.file.lastMatch(dir, name, isDir); last != nil {
			return !last.negated
		}
	}
	return false
}
