package tools

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
)

type globArgs struct {
	Pattern string `json:"pattern" minLength:"1" jsonschema:"The paths to find, starting at path, such as **/*.go or src/*.{ts,tsx}. * stays inside one folder, and ** is any number of folders."`
	Path    string `json:"path,omitempty" jsonschema:"The folder to search. The default is the working folder."`
}

func (t searchTools) globTool() Tool[globArgs] {
	return Tool[globArgs]{
		Name: "Glob",
		Description: "Lists the files whose paths match a pattern, sorted, and relative to the working folder. " +
			"It sees dot files, and skips symlinks, .git and what .gitignore excludes. To look in an ignored folder, give it as path.",
		Access: func(args globArgs) (batch.Access, error) {
			if _, err := compileGlob(filepath.ToSlash(args.Pattern)); err != nil {
				return batch.Access{}, globError("pattern", args.Pattern, err)
			}
			return searchAccess(args.Path), nil
		},
		Run: t.glob,
	}
}

func compileGlob(pattern string) (glob.Pattern, error) {
	compiled, err := glob.Compile(pattern)
	if err == nil && (compiled == nil || strings.HasSuffix(pattern, "/")) {
		err = errors.New("it names folders, and only files are listed; end it in /* or /**")
	}
	return compiled, err
}

func (t searchTools) glob(ctx context.Context, args globArgs, files Files) (batch.Output, error) {
	q := search.Query{Path: filepath.ToSlash(files.Reads[0])}
	pattern, err := t.below(ctx, q.Path, args.Pattern)
	if err == nil {
		q.Include, err = compileGlob(pattern)
	}
	if err != nil {
		return batch.Output{}, globError("pattern", args.Pattern, err)
	}
	result, err := t.run(ctx, args.Path, q)
	if err != nil {
		return batch.Output{}, err
	}
	return batch.Output{Text: report.Glob(pattern, result)}, nil
}
