package tools

import (
	"context"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
	"github.com/toolbatch/toolbatch/tools/internal/search/scope"
)

type globArgs struct {
	Pattern   string `json:"pattern" minLength:"1" jsonschema:"The paths to find, starting at path, such as **/*.go or src/*.{ts,tsx}. * stays inside one folder, and ** is any number of folders."`
	Path      string `json:"path,omitempty" jsonschema:"The folder to search. The default is the working folder."`
	HeadLimit int    `json:"head_limit,omitempty" alias:"limit" hidden:"true" minimum:"0"`
	Offset    int    `json:"offset,omitempty" minimum:"0" maximum:"200000" jsonschema:"How many files to pass over, to see more of a long list."`
}

func (t searchTools) globTool() Tool[globArgs] {
	return Tool[globArgs]{
		Name: "Glob",
		Description: "Lists the files whose paths match a pattern, sorted, and relative to the working folder. " +
			"It sees dot files, and skips symlinks, .git and what .gitignore excludes, unless pattern or path spells out the ignored name.",
		Access: func(args globArgs) (batch.Access, error) {
			return t.access(args.Path, args.Pattern), scope.CheckPattern(args.Pattern)
		},
		Run: t.glob,
	}
}

func (t searchTools) glob(ctx context.Context, args globArgs, files Files) (batch.Output, error) {
	folder := files.reads[0]
	include, deeper, err := scope.New(t.space, args.Path, folder).Pattern(ctx, args.Pattern)
	if err != nil {
		return batch.Output{}, err
	}
	q := search.Query{Include: include, Skip: args.Offset}
	result, err := t.run(ctx, args.Path, folder, q)
	if err != nil {
		return batch.Output{}, err
	}
	below := new(search.Result)
	if deeper != nil {
		if below, err = t.run(ctx, args.Path, folder, search.Query{Include: deeper, AnyFile: true}); err != nil {
			return batch.Output{}, err
		}
	}
	return searchOutput(report.Glob(q, result, args.HeadLimit, below.TotalFiles > 0)), nil
}
