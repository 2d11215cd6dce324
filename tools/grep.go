package tools

import (
	"cmp"
	"context"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
	"github.com/toolbatch/toolbatch/tools/internal/search/scope"
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"A regular expression in RE2 syntax: no lookaround and no backreferences."`
	Path       string `json:"path,omitempty" jsonschema:"The folder or file to search. The default is the working folder."`
	Glob       string `json:"glob,omitempty" alias:"include" jsonschema:"Search only the files that match, such as *.go or src/**/*.{ts,tsx}. A leading ! leaves them out instead."`
	Type       string `json:"type,omitempty" jsonschema:"Search only files of these types or extensions, such as go, rust or ts,tsx."`
	OutputMode string `json:"output_mode,omitempty" enum:"files_with_matches,content,count" jsonschema:"The paths (the default), the matching lines, or their number in each file."`
	FoldCase   bool   `json:"-i,omitempty" alias:"case_insensitive,ignore_case" jsonschema:"Ignore letter case."`
	Numbers    *bool  `json:"-n,omitempty" jsonschema:"Show line numbers with content. The default is true."`
	PartsOnly  bool   `json:"-o,omitempty" jsonschema:"Show only what matches and no context, with content."`
	After      *int   `json:"-A,omitempty" minimum:"0" maximum:"10000" jsonschema:"Lines to show after each match, with content."`
	Before     *int   `json:"-B,omitempty" minimum:"0" maximum:"10000" jsonschema:"Lines to show before each match, with content."`
	Around     int    `json:"-C,omitempty" alias:"context" minimum:"0" maximum:"10000" jsonschema:"Lines to show before and after each match, with content."`
	HeadLimit  int    `json:"head_limit,omitempty" alias:"limit" minimum:"0" jsonschema:"Show only the first so many files, or matching lines with content."`
	Offset     int    `json:"offset,omitempty" minimum:"0" maximum:"200000" jsonschema:"How many files, or matching lines with content, to pass over first."`
	Multiline  bool   `json:"multiline,omitempty" jsonschema:"Let a match span lines, and a dot match a newline."`
}

func (t searchTools) grepTool() Tool[grepArgs] {
	return Tool[grepArgs]{
		Name: "Grep",
		Description: "Searches the content of files with a regular expression. Paths are sorted, and relative to the working folder. " +
			"It sees dot files, and skips binary files, symlinks, .git and what .gitignore excludes, unless glob or path spells out the ignored name.",
		Access: func(args grepArgs) (batch.Access, error) { return t.access(args.Path, args.Glob), args.check() },
		Run:    t.grep,
	}
}

// check finds bad arguments in preparation, and leaves the cost of compiling the pattern to the call.
func (args grepArgs) check() error {
	q, err := args.query()
	return cmp.Or(search.Check(args.Pattern, args.FoldCase, args.Multiline), scope.CheckGlobs(args.Glob), err, q.CheckSkip())
}

// query returns the parts of the query that are quick to make and need no look at the disk.
func (args grepArgs) query() (q search.Query, err error) {
	switch q.Skip = args.Offset; {
	case args.OutputMode == "count":
		q.Detail = search.Counts
	case args.OutputMode == "content" && args.PartsOnly:
		q.Detail, q.PartsOnly = search.Lines, true
	case args.OutputMode == "content":
		q.Detail, q.Before, q.After = search.Lines, *cmp.Or(args.Before, &args.Around), *cmp.Or(args.After, &args.Around)
	}
	q.Names, err = scope.Types(args.Type)
	return q, err
}

func (t searchTools) grep(ctx context.Context, args grepArgs, files Files) (batch.Output, error) {
	q, err := args.query()
	if err != nil {
		return batch.Output{}, err
	}
	if q.Regexp, err = search.Compile(args.Pattern, args.FoldCase, args.Multiline); err != nil {
		return batch.Output{}, err
	}
	if q.Include, q.Exclude, err = scope.New(t.space, args.Path, files.reads[0]).Globs(ctx, args.Glob); err != nil {
		return batch.Output{}, err
	}
	result, err := t.run(ctx, args.Path, files.reads[0], q)
	if err != nil {
		return batch.Output{}, err
	}
	return searchOutput(report.Grep(q, result, args.HeadLimit, args.Numbers == nil || *args.Numbers)), nil
}
