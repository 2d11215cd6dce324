package tools

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
	"github.com/toolbatch/toolbatch/tools/internal/search/scope"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

// searchTools are Glob and Grep. They have one engine for each root, so calls that overlap share their work.
type searchTools struct {
	space   *workspace.Workspace
	engines *search.Group
}

func (s *Set) addSearch() error {
	t := searchTools{s.space, new(search.Group)}
	if s.space.HasDeny() {
		t.engines.Deny = s.space
	}
	return errors.Join(Add(s, t.globTool()), Add(s, t.grepTool()))
}

func (t searchTools) access(path, glob string) batch.Access {
	return batch.Access{Kind: batch.KindRead, Reads: []string{scope.Path(t.space, path, glob)}, Search: true}
}

// run runs q at place, which the model calls name.
func (t searchTools) run(ctx context.Context, name string, place workspace.Place, q search.Query) (*search.Result, error) {
	if t.space.HasDeny() {
		// Deny must see the names below place in their true letter case.
		if stored, ok := paths.BelowOS(place.Root.Name(), t.space.Stored(place.Path)); ok {
			place.Name = stored
		}
	}
	q.Path, q.Keep = filepath.ToSlash(place.Name), report.MaxBytes
	result, err := t.engines.For(place.Root).Search(ctx, q)
	if err != nil && !errors.Is(err, ctx.Err()) {
		return nil, fileError(cmp.Or(name, "."), err)
	}
	if err == nil && place.Root.Name() != t.space.Dir() {
		result.MakeAbsolute(filepath.ToSlash(place.Root.Name()))
	}
	return result, err
}

func searchOutput(r report.Report) batch.Output {
	details := Details{Paths: r.Paths, Partial: r.Partial, Note: strings.TrimSuffix(r.Notes, "\n")}
	return batch.Output{Text: r.Listing + r.Notes, Value: details}
}
