package preflight

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolbatch/toolbatch/internal/paths"
)

// A folder is the lookup of one scope's chain.
type folder struct {
	scope    string
	parent   *folder // nil for the global scope
	deadline time.Time

	// Guarded by the Loader's mutex.
	children folders
	watched  []string

	done  chan struct{}
	ready atomic.Bool // done is closed; quicker to ask

	// Set before done is closed.
	instructions *Instructions
	err          error
	failed       bool // instructions are a fallback
}

// A finding is what one scope adds to the chain around it.
type finding struct {
	section Section
	links   []string
	skipped error
	failure error
}

func newFolder(scope string, timeout time.Duration) *folder {
	return &folder{scope: scope, deadline: time.Now().Add(timeout), children: folders{}, done: make(chan struct{})}
}

// wait returns the outermost lookup of f's chain that ran out of time, if any.
// The deadline is the lookup's own, so a stuck file delays a batch only once.
func (f *folder) wait(ctx context.Context) (late *folder, err error) {
	if f == nil || f.ready.Load() {
		return nil, nil
	}
	if late, err := f.parent.wait(ctx); late != nil || err != nil {
		return late, err
	}
	timer := time.NewTimer(time.Until(f.deadline))
	defer timer.Stop()
	select {
	case <-f.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-timer.C:
		if !f.ready.Load() {
			return f, nil
		}
	}
	return nil, nil
}

// fallback returns as much of the root's chain as is known.
func (f *folder) fallback() *Instructions {
	for ; f != nil; f = f.parent {
		if (f.scope == rootScope || f.scope == globalScope) && f.ready.Load() {
			return f.instructions.fallback()
		}
	}
	return &Instructions{partial: true}
}

// fill runs the lookup f. The folders of a chain are read side by side.
func (l *Loader) fill(f *folder) {
	// This failure stands if the host's FS calls runtime.Goexit.
	found := finding{failure: errors.New("instructions: the file system did not return")}
	defer func() {
		if r := recover(); r != nil {
			found.failure = fmt.Errorf("instructions: the file system panicked: %v", r)
		}
		f.join(found, l.budget)
		f.ready.Store(true)
		close(f.done)
	}()
	found = l.find(f)
}

// join puts what f found below its parent's chain.
func (f *folder) join(found finding, budget int) {
	var in Instructions
	if p := f.parent; p != nil {
		<-p.done
		in, f.err = *p.instructions, p.err
		f.failed = p.failed || found.failure != nil
	}
	if found.skipped != nil || found.failure != nil {
		f.err = errors.Join(f.err, found.skipped, found.failure)
	}
	links := append(slices.Clip(in.links), found.links...)
	if f.failed {
		in = *f.parent.fallback()
	} else {
		in.folder = f.scope
		in.partial = in.partial || found.failure != nil
		if found.section.Text != "" || found.section.Cut {
			in.add(found.section, budget)
		}
	}
	in.links = links
	f.instructions = &in
}

// find returns the first file of f's scope that has text in it.
func (l *Loader) find(f *folder) (found finding) {
	names := l.names
	if f.scope == globalScope {
		if names = nil; l.global != "" {
			names = []string{l.global}
		}
	}
	for _, name := range names {
		section := Section{Source: name, Scope: f.scope}
		if f.scope != globalScope {
			section.Source = path.Join(f.scope, name)
		}
		text, more, err := l.read(f, name, &found.links)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || (err == nil && text == "") {
			continue
		}
		if err == nil {
			section.Text, section.Cut = text, more
			found.section = section.within(l.budget)
			found.section.Text = strings.Clone(found.section.Text)
			break
		}
		err = fmt.Errorf("instruction file %q: %w", section.Source, err)
		if !errors.Is(err, ErrSkipped) {
			found.failure = err
			break
		}
		found.skipped = errors.Join(found.skipped, err)
	}
	return found
}

// read returns the text of one candidate, and adds to links where it leads.
func (l *Loader) read(f *folder, name string, links *[]string) (text string, more bool, err error) {
	dir, full := l.root, l.globalName
	if f.scope != globalScope {
		dir = under(l.root, f.scope)
		full = under(dir, name)
	}
	l.watch(f, Key(full))
	target, err := l.store.resolve(dir, full)
	if err != nil {
		return "", false, err
	}
	if _, inside := paths.Below(l.root, target); !inside && f.scope != globalScope {
		return "", false, errOutside
	}
	if target != full {
		*links = append(*links, Key(target))
		l.watch(f, Key(target))
	}
	file, err := l.store.open(target)
	if err != nil {
		return "", false, err
	}
	defer func() { _ = file.Close() }()
	// A byte of budget takes four on disk at most: a line end in UTF-16.
	// The rest allows for blank lines at the start.
	return decode(file, 4*int64(l.budget)+64<<10)
}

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
