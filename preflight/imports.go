package preflight

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/internal/paths"
)

const (
	maxHops    = 5    // imports between an instruction file and the last file that it brings in
	maxImports = 1000 // names tried for one instruction file, those of no file included
)

var (
	errTooFar  = fmt.Errorf("%w: it is more than %d imports away", ErrSkipped, maxHops)
	errTooMany = fmt.Errorf("%w: there are more than %d imports", ErrSkipped, maxImports)
)

// An importer gathers the files that one instruction file brings in.
type importer struct {
	*finder
	home  string          // the instruction file's folder
	seen  map[string]bool // resolved names; this cuts cycles
	tried int
}

// withImports returns the text of first, followed by that of each file that it
// imports. Nearer files come first, so the budget cuts the most remote.
func (d *finder) withImports(first document) (text string, cut bool) {
	im := importer{finder: d, home: parent(first.name), seen: map[string]bool{first.name: true}}
	var all strings.Builder
	all.WriteString(first.text)
	cut = first.cut
	for level, hop := []document{first}, 1; len(level) > 0; hop++ {
		var next []document
		for _, from := range level {
			for _, name := range mentions(from.text) {
				if all.Len() > d.budget || im.tried > maxImports {
					return all.String(), cut
				}
				file, err := im.load(from.name, name, hop)
				if err != nil && !absent(err) {
					d.skipped = append(d.skipped, fmt.Errorf("import %q in %q: %w", name, d.label(from.name), err))
				}
				if file.text != "" {
					fmt.Fprintf(&all, "\n\n[Imported from %q]\n%s", d.label(file.name), file.text)
					next, cut = append(next, file), cut || file.cut
				}
			}
		}
		level = next
	}
	return all.String(), cut
}

// load reads the file that from calls name. It has no text if it is in already.
func (im *importer) load(from, name string, hop int) (document, error) {
	if im.tried++; im.tried > maxImports {
		return document{}, errTooMany
	}
	dir := parent(from)
	target, err := im.store.resolve(dir, absolute(dir, name))
	if err != nil || im.seen[target] {
		return document{}, err
	}
	if !im.mayImport(from, target) {
		return document{}, im.refuse(target, errOutside)
	}
	im.seen[target] = true
	if hop > maxHops {
		return document{}, im.refuse(target, errTooFar)
	}
	im.link(target)
	return im.read(target)
}

// mayImport keeps a project's files inside the root. A global file outside it
// is the user's own, and may also use its own folder.
func (im *importer) mayImport(from, target string) bool {
	_, inRoot := paths.Below(im.root, target)
	_, fromRoot := paths.Below(im.root, from)
	_, atHome := paths.Below(im.home, target)
	return inRoot || atHome && !fromRoot
}

// refuse returns why, unless there is no such file: "@/components" is no import.
func (im *importer) refuse(target string, why error) error {
	if absent(im.store.check(target)) {
		return nil
	}
	return why
}

// label names a resolved file for the model.
func (l *Loader) label(name string) string {
	if rel, ok := paths.Below(l.root, name); ok {
		return rel
	}
	return name
}

// absolute returns what name means in a file of the folder dir. It keeps "..",
// which depends on the symlinks before it.
func absolute(dir, name string) string {
	name = filepath.ToSlash(name)
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return under(filepath.ToSlash(home), rest)
		}
	}
	if isAbs(name) {
		return name
	}
	return under(dir, name)
}

// parent returns the folder of a resolved file.
func parent(name string) string { return filepath.ToSlash(filepath.Dir(name)) }
