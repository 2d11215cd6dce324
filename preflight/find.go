package preflight

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// A finding is what one scope adds to the chain around it.
type finding struct {
	section Section
	links   []string // the Key of each file that was reached through a symlink or an import
	skipped []error
	failure error
}

// A finder reads the files of one lookup.
type finder struct {
	*Loader
	folder *folder
	finding
}

// find returns the first file of f's scope that has text in it, with its imports.
func (l *Loader) find(f *folder) finding {
	d := finder{Loader: l, folder: f}
	if f.scope == globalScope {
		if l.global != "" {
			d.try(l.global, l.root, l.globalName)
		}
		return d.finding
	}
	dir := under(l.root, f.scope)
	for _, name := range l.names {
		if d.try(path.Join(f.scope, name), dir, under(dir, name)) {
			break
		}
	}
	return d.finding
}

// try reads one candidate, and reports whether that ends the search.
// The absolute name starts at the resolved folder dir.
func (d *finder) try(source, dir, name string) (settled bool) {
	file, err := d.candidate(dir, name)
	if absent(err) || err == nil && file.text == "" {
		return false
	}
	if err == nil {
		d.section = Section{Source: source, Scope: d.folder.scope}
		d.section.Text, d.section.Cut = d.withImports(file)
		d.section = d.section.within(d.budget)
		d.section.Text = strings.Clone(d.section.Text)
		return true
	}
	err = fmt.Errorf("instruction file %q: %w", source, err)
	if errors.Is(err, ErrSkipped) {
		d.skipped = append(d.skipped, err)
		return false
	}
	d.failure = err
	return true
}

func (d *finder) candidate(dir, name string) (document, error) {
	d.watch(d.folder, Key(name))
	target, err := d.store.resolve(dir, name)
	if err != nil {
		return document{}, err
	}
	if _, inside := paths.Below(d.root, target); !inside && d.folder.scope != globalScope {
		return document{}, errOutside
	}
	if target != name {
		d.link(target)
	}
	return d.read(target)
}

// link records that the lookup depends on a file that its name does not give away.
func (d *finder) link(target string) {
	key := Key(target)
	d.links = append(d.links, key)
	d.watch(d.folder, key)
}

// A document is the text of one file.
type document struct {
	name string // resolved
	text string
	cut  bool // the file goes on
}

func (l *Loader) read(target string) (document, error) {
	if l.deny != nil && l.deny(filepath.FromSlash(target)) {
		return document{}, fs.ErrNotExist
	}
	file, err := l.store.open(target)
	if err != nil {
		return document{}, err
	}
	defer func() { _ = file.Close() }()
	// A byte of budget takes four on disk at most: a line end in UTF-16.
	// The rest allows for blank lines at the start.
	text, more, err := decode(file, 4*int64(l.budget)+64<<10)
	return document{target, text, more}, err
}

func absent(err error) bool { return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) }

// decode reads up to limit bytes as text, and reports whether more follow.
func decode(r io.Reader, limit int64) (text string, more bool, err error) {
	raw, err := io.ReadAll(io.LimitReader(r, limit+1))
	if err != nil {
		return "", false, err
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), raw)
	if err != nil {
		return "", false, err
	}
	text = strings.ToValidUTF8(string(data), "\uFFFD")
	if strings.Contains(text, "\x00") {
		return "", false, fmt.Errorf("%w: it has NUL bytes; save it as UTF-8, or as UTF-16 with a byte order mark", ErrSkipped)
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
	return strings.TrimSpace(text), int64(len(raw)) > limit, nil
}
