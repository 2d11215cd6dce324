package scope

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
)

// CheckPattern finds what is wrong with Glob's pattern, without looking at the disk.
func CheckPattern(pattern string) error {
	slashed := filepath.ToSlash(pattern)
	compiled, err := glob.Compile(slashed)
	if err == nil && (compiled == nil || strings.HasSuffix(slashed, "/") || filepath.Base(slashed) == "..") {
		err = errors.New("it names folders, and only files are listed; end it in /* or /**")
	}
	return argumentError("pattern", pattern, err)
}

// Pattern compiles Glob's pattern. If that looks in one folder only, as *.go
// does, deeper matches the same names in its subfolders.
func (s Scope) Pattern(ctx context.Context, pattern string) (include, deeper glob.Pattern, err error) {
	readings, err := s.readings(ctx, pattern)
	if err == nil {
		include, err = glob.Compile(readings...)
	}
	if !strings.Contains(filepath.ToSlash(pattern), "/") && pattern != "**" {
		deeper, _ = glob.Compile("*/**/" + pattern) // it can only have become too long
	}
	return include, deeper, argumentError("pattern", pattern, err)
}

// CheckGlobs finds what is wrong with Grep's glob, without looking at the disk.
func CheckGlobs(list string) error {
	_, err := glob.Compile(filepath.ToSlash(list))
	if err == nil {
		_, err = glob.Compile(splitGlobs(list)...)
	}
	return argumentError("glob", list, err)
}

// Globs compiles Grep's glob: a list, each of which is read as ripgrep reads one.
func (s Scope) Globs(ctx context.Context, list string) (include, exclude glob.Pattern, err error) {
	sides := map[bool][]string{} // by whether they are negated
	for _, pattern := range splitGlobs(list) {
		pattern, negated := strings.CutPrefix(pattern, "!")
		readings, err := s.grepReadings(ctx, pattern)
		// There is no harm in leaving out what the search would not reach.
		if err != nil && !negated {
			return nil, nil, argumentError("glob", list, err)
		}
		sides[negated] = append(sides[negated], readings...)
	}
	if include, err = glob.Compile(sides[false]...); err == nil {
		exclude, err = glob.Compile(sides[true]...)
	}
	return include, exclude, argumentError("glob", list, err)
}

func (s Scope) grepReadings(ctx context.Context, pattern string) ([]string, error) {
	if pattern == "" {
		return nil, nil
	}
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	readings, err := s.readings(ctx, pattern)
	// Models write the glob from the working folder as often as from path.
	if rest, ok := strings.CutPrefix(strings.TrimPrefix(pattern, "./"), filepath.ToSlash(s.folder.Name)+"/"); ok {
		readings = append(readings, rest)
	}
	return readings, err
}

// splitGlobs cuts a list at its commas, and at spaces that stand between globs and not in a name.
func splitGlobs(list string) (globs []string) {
	list = filepath.ToSlash(list)
	items := glob.Split(list, ',')
	for _, item := range items {
		words := glob.Split(item, ' ')
		if slices.ContainsFunc(words, func(word string) bool { return !strings.ContainsAny(word, "*{!") }) {
			words = []string{strings.TrimSpace(item)}
		}
		globs = append(globs, words...)
	}
	if len(items) > 1 && !strings.Contains(list, "!") {
		globs = append(globs, list) // the comma may be part of a name
	}
	return globs
}
