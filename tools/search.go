package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/regular"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// searchTools are Glob and Grep. They have one engine, so calls that overlap share their work.
type searchTools struct {
	set    *Set
	engine *search.Searcher
}

func (s *Set) addSearch() error {
	t := searchTools{s, search.New(s.space.Root())}
	return errors.Join(Add(s, t.globTool()), Add(s, t.grepTool()))
}

func searchAccess(path string) batch.Access {
	return batch.Access{Kind: batch.KindRead, Reads: []string{cmp.Or(path, ".")}, Search: true}
}

// run runs q, whose path the model calls name.
func (t searchTools) run(ctx context.Context, name string, q search.Query) (*search.Result, error) {
	q.Keep = report.MaxBytes
	result, err := t.engine.Search(ctx, q)
	if err == nil || errors.Is(err, ctx.Err()) {
		return result, err
	}
	if errors.Is(err, search.ErrNotFolder) || errors.Is(err, search.ErrNotRegular) || errors.Is(err, search.ErrBinary) {
		info, statErr := t.set.space.Root().Lstat(q.Path)
		switch irregular := regular.Check(info, statErr); {
		case irregular != nil:
			err = irregular
		case errors.Is(err, search.ErrBinary):
			err = textedit.BinaryError(info.Size())
		case errors.Is(err, search.ErrNotFolder):
			err = errors.New("it is a file, and path must be a folder")
		}
	}
	return nil, fileError(cmp.Or(name, "."), err)
}

// below returns a glob that is absolute or has ".." as one that starts at dir,
// the folder to be searched. Other globs do so already.
func (t searchTools) below(ctx context.Context, dir, pattern string) (string, error) {
	climbs := func(pattern string) bool { return slices.Contains(strings.Split(pattern, "/"), "..") }
	pattern = filepath.ToSlash(pattern)
	if !filepath.IsAbs(pattern) && !strings.HasPrefix(pattern, "/") && !climbs(pattern) {
		return pattern, nil
	}
	// The name of the folder itself is no pattern, whatever it holds.
	absolute := filepath.Join(t.set.space.Dir(), dir)
	if rest, ok := strings.CutPrefix(pattern, filepath.ToSlash(absolute)+"/"); ok && !climbs(rest) {
		return "./" + rest, nil
	}
	base, rest := doublestar.SplitPattern(pattern)
	if climbs(rest) {
		return "", errors.New(`".." can only come before the wildcards; set path to the folder to search`)
	}
	resolved, err := preflight.Resolve(ctx, absolute, base)
	if err != nil {
		return "", err
	}
	place, err := t.set.space.Resolve(ctx, resolved.Name, false)
	if err != nil {
		return "", err
	}
	fromRoot := place.Name
	inside, err := filepath.Rel(dir, fromRoot)
	if err != nil || !filepath.IsLocal(inside) {
		return "", fmt.Errorf("it leads out of path; call again with path %q and the pattern %q", filepath.ToSlash(fromRoot), rest)
	}
	return "./" + globEscaper.Replace(filepath.ToSlash(inside)) + "/" + rest, nil
}

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)

func globError(argument, pattern string, err error) error {
	return fmt.Errorf("%s %.200q: %w", argument, pattern, err)
}
