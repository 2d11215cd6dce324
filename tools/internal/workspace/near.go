package workspace

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/toolbatch/toolbatch/tools/internal/save"
)

const (
	maxListed      = 20_000 // entries of one folder that are compared
	maxSuggestions = 3
)

// A likeness says how two names differ. Lower is closer.
type likeness int

const (
	sameName likeness = iota
	otherCase
	lookAlike
	otherExtension
	typo
	unlike
)

var causes = [...]string{
	otherCase:      "the letter case differs",
	lookAlike:      "quotes, dashes, spaces or accents are written differently",
	otherExtension: "the extension differs",
	typo:           "the spelling differs",
}

// A NearMiss is a path that exists and resembles one that does not.
type NearMiss struct{ Name, Cause string }

// NearMisses returns what a model may have meant by a place that is missing, the
// closest first. It leaves out whatever the model could not open, and see [Workspace.WillWrite].
func (w *Workspace) NearMisses(ctx context.Context, p Place) []NearMiss {
	// Only the best match of each folder is followed, so the work is linear in the depth.
	found := []candidate{{name: "."}}
	for element := range strings.SplitSeq(p.Name, string(filepath.Separator)) {
		if found = w.resembling(ctx, p, found[0], element); len(found) == 0 {
			return nil
		}
	}
	var misses []NearMiss
	for _, c := range found {
		if c.likeness != sameName {
			shown := w.Shown(Place{p.Root, c.name, filepath.Join(p.Root.Name(), c.name)})
			misses = append(misses, NearMiss{filepath.ToSlash(shown), causes[c.likeness]})
		}
	}
	return misses
}

type candidate struct {
	name     string // relative to the root
	likeness likeness
}

// resembling returns element in dir if it exists, and else the entries that are most like it.
func (w *Workspace) resembling(ctx context.Context, p Place, dir candidate, element string) []candidate {
	names := []string{element}
	exact := filepath.Join(dir.name, element)
	if _, err := p.Root.Lstat(exact); err != nil || w.made.has(filepath.Join(p.Root.Name(), exact)) {
		// The final dot makes a pipe fail to open.
		folder, err := p.Root.Open(dir.name + string(filepath.Separator) + ".")
		if err != nil {
			return nil
		}
		defer folder.Close()
		names, _ = folder.Readdirnames(maxListed)
	}
	var found []candidate
	wanted := plain(element)
	for _, name := range names {
		l := compare(element, wanted, name)
		if l == unlike || save.IsTemporary(name) {
			continue
		}
		if !w.made.has(filepath.Join(p.Root.Name(), dir.name, name)) {
			found = append(found, candidate{filepath.Join(dir.name, name), max(l, dir.likeness)})
		}
	}
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.likeness, b.likeness), cmp.Compare(a.name, b.name))
	})
	var allowed []candidate
	for _, c := range found {
		if len(allowed) == maxSuggestions || len(allowed) > 0 && c.likeness > allowed[0].likeness {
			break
		}
		if _, err := w.Resolve(ctx, filepath.Join(p.Root.Name(), c.name), false); err == nil {
			allowed = append(allowed, c)
		}
	}
	return allowed
}

// compare takes the name that was given, its plain form, and a name that exists.
func compare(given, wanted, name string) likeness {
	stem := func(name string) string { return cmp.Or(strings.TrimSuffix(name, filepath.Ext(name)), name) }
	switch have := plain(name); {
	case given == name:
		return sameName
	case strings.EqualFold(given, name):
		return otherCase
	case wanted == have:
		return lookAlike
	case stem(wanted) == stem(have):
		return otherExtension
	case len(stem(wanted)) >= 4 && oneSlip([]rune(wanted), []rune(have)):
		return typo
	}
	return unlike
}

// plain drops the differences that are hard to see.
func plain(name string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case unicode.In(r, unicode.Mn, unicode.Cf):
			return -1
		case unicode.Is(unicode.Quotation_Mark, r):
			return '\''
		case unicode.Is(unicode.Dash, r) || r == '_' || unicode.IsSpace(r):
			return ' '
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(name)))
}

// oneSlip reports whether one character was added, dropped or changed, or two were swapped.
func oneSlip(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for len(a) > 0 && len(b) > 0 && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	if slices.ContainsFunc(slices.Concat(a, b), unicode.IsDigit) {
		return false // part1 is another file than part2
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}
