// Package report words the result of a search for a model.
package report

import (
	"strings"

	"github.com/toolbatch/toolbatch/tools/internal/search"
)

// Glob lists the files that pattern matched.
func Glob(pattern string, result *search.Result) string {
	var out page
	shown := out.files(result.Files, false)
	if shown < result.TotalFiles {
		out.note("The first %d of %d files are shown. Narrow pattern or path to see the rest.", shown, result.TotalFiles)
	}
	if result.TotalFiles == 0 {
		hint := ""
		if !strings.Contains(pattern, "/") {
			hint = " Start the pattern with **/ to look in subfolders too."
		}
		out.note("No files match.%s", hint)
	}
	out.noteGaps(result)
	return string(out.text)
}

// Grep shows at most limit files or matching lines, or all that fit if it is zero.
func Grep(q search.Query, result *search.Result, limit int, numbers bool) string {
	out := page{limit: limit}
	shown, total, unit := 0, result.TotalFiles, "files"
	if q.Detail == search.Lines {
		shown = out.lines(result.Files, q, numbers)
		total, unit = result.TotalCount, "matching lines, in "+countOf(result.TotalFiles, "file")+","
	} else {
		shown = out.files(result.Files, q.Detail == search.Counts)
	}

	switch {
	case shown < total:
		advice := "Raise head_limit"
		if out.full {
			advice = "Narrow pattern, path or glob"
		}
		if out.full && q.Detail == search.Lines && q.Before+q.After > 0 {
			advice += ", or ask for less context,"
		}
		out.note("The first %d of %d %s are shown. %s to see the rest.", shown, total, unit, advice)
		if q.Detail == search.Counts {
			out.note("The counts of all the files add up to %d.", result.TotalCount)
		}
	case out.full:
		out.note("The context after the last match was cut. Read the file to see the rest.")
	case result.Selected == 0 && (q.Include != nil || q.Exclude != nil):
		out.note("No matches: glob selects no file. For several kinds of file use braces, as in *.{js,ts}.")
	case total == 0:
		out.note("No matches in %s.", countOf(result.Selected-result.Binary, "file"))
	}
	out.noteGaps(result)
	return string(out.text)
}
