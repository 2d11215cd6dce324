package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp/syntax"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/search"
	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
	"github.com/toolbatch/toolbatch/tools/internal/search/report"
)

const maxGrepPattern = 32 << 10

type grepArgs struct {
	Pattern    string `json:"pattern" minLength:"1" jsonschema:"A regular expression in RE2 syntax: no lookaround and no backreferences."`
	Path       string `json:"path,omitempty" jsonschema:"The folder or file to search. The default is the working folder."`
	Glob       string `json:"glob,omitempty" jsonschema:"Search only the files that match, such as *.go or src/**/*.{ts,tsx}. A leading ! leaves them out instead."`
	OutputMode string `json:"output_mode,omitempty" enum:"files_with_matches,content,count" jsonschema:"The paths (the default), the matching lines, or their number in each file."`
	FoldCase   bool   `json:"-i,omitempty" jsonschema:"Ignore letter case."`
	Numbers    *bool  `json:"-n,omitempty" jsonschema:"Show line numbers with content. The default is true."`
	After      *int   `json:"-A,omitempty" minimum:"0" maximum:"10000" jsonschema:"Lines to show after each match, with content."`
	Before     *int   `json:"-B,omitempty" minimum:"0" maximum:"10000" jsonschema:"Lines to show before each match, with content."`
	Around     int    `json:"-C,omitempty" alias:"context" minimum:"0" maximum:"10000" jsonschema:"Lines to show before and after each match, with content."`
	HeadLimit  int    `json:"head_limit,omitempty" minimum:"0" jsonschema:"Show only the first so many files, or matching lines with content."`
	Multiline  bool   `json:"multiline,omitempty" jsonschema:"Let a match span lines, and a dot match a newline."`
}

func (t searchTools) grepTool() Tool[grepArgs] {
	return Tool[grepArgs]{
		Name: "Grep",
		Description: "Searches the content of files with a regular expression. Paths are sorted, and relative to the working folder. " +
			"It sees dot files, and skips binary files, symlinks, .git and what .gitignore excludes. To search something ignored, give it as path.",
		Access: func(args grepArgs) (batch.Access, error) { return searchAccess(args.Path), args.check() },
		Run:    t.grep,
	}
}

// check finds bad patterns in preparation, and leaves the cost of compiling to the call.
func (args grepArgs) check() error {
	if len(args.Pattern) > maxGrepPattern {
		return fmt.Errorf("pattern is longer than %d bytes; split it over several calls", maxGrepPattern)
	}
	if _, err := search.Parse(args.Pattern, args.FoldCase, args.Multiline); err != nil {
		return regexpError(err)
	}
	if _, err := glob.Compile(filepath.ToSlash(args.Glob)); err != nil {
		return globError("glob", args.Glob, err)
	}
	return nil
}

func regexpError(err error) error {
	if errors.Is(err, search.ErrNewline) {
		return errors.New("pattern has a newline, but each line is searched alone; set multiline to true")
	}
	bad, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	advice := `to find one of ( ) [ ] { } . * + ? | ^ $ \ itself, put a backslash before it`
	switch bad.Code {
	case syntax.ErrInvalidPerlOp, syntax.ErrInvalidNamedCapture, syntax.ErrInvalidEscape:
		advice = "the syntax is RE2, which has no lookaround and no backreferences"
	case syntax.ErrInvalidRepeatSize, syntax.ErrLarge, syntax.ErrNestingDepth:
		advice = "use a simpler pattern, with no count above 1000"
	}
	return fmt.Errorf("pattern is not a valid regular expression (%s: %.200q); %s", bad.Code, bad.Expr, advice)
}

func (t searchTools) grep(ctx context.Context, args grepArgs, files Files) (batch.Output, error) {
	q := search.Query{
		Path:   filepath.ToSlash(files.Reads[0]),
		Before: *cmp.Or(args.Before, &args.Around),
		After:  *cmp.Or(args.After, &args.Around),
	}
	switch args.OutputMode {
	case "content":
		q.Detail = search.Lines
	case "count":
		q.Detail = search.Counts
	}
	var err error
	if q.Regexp, err = search.Compile(args.Pattern, args.FoldCase, args.Multiline); err != nil {
		return batch.Output{}, regexpError(err)
	}
	if err := t.selectFiles(ctx, &q, args.Glob); err != nil {
		return batch.Output{}, globError("glob", args.Glob, err)
	}
	result, err := t.run(ctx, args.Path, q)
	if err != nil {
		return batch.Output{}, err
	}
	return batch.Output{Text: report.Grep(q, result, args.HeadLimit, args.Numbers == nil || *args.Numbers)}, nil
}

// selectFiles applies Grep's glob, which is read as ripgrep reads one.
func (t searchTools) selectFiles(ctx context.Context, q *search.Query, pattern string) error {
	pattern, negated := strings.CutPrefix(pattern, "!")
	if pattern == "" {
		return nil
	}
	pattern, err := t.below(ctx, q.Path, pattern)
	if err != nil {
		return err
	}
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	patterns := []string{pattern}
	// Models write the glob from the working folder as often as from path.
	if rest, ok := strings.CutPrefix(pattern, q.Path+"/"); ok {
		patterns = append(patterns, rest)
	}
	compiled, err := glob.Compile(patterns...)
	if negated {
		q.Exclude = compiled
	} else {
		q.Include = compiled
	}
	return err
}
