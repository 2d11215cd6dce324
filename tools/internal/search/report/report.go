// Package report words the result of a search for a model.
package report

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/tools/internal/search"
)

// A Report is what a model is told of a search.
type Report struct {
	Listing, Notes string
	// Paths are the files in Listing, unquoted. The slice is never nil.
	Paths []string
	// Partial means that Listing leaves out results or parts of lines, or that a file could not be searched whole.
	Partial bool
}

// Glob lists at most limit files, or all that fit if it is zero. Deeper says
// that the pattern looked in one folder, and its subfolders have such files too.
func Glob(q search.Query, result *search.Result, limit int, deeper bool) Report {
	out := page{limit: limit}
	shown := out.files(afterSkip(result.Files, q), false)
	out.notePage(q.Skip, shown, result.TotalFiles, "files", "Narrow pattern or path")
	switch {
	case deeper && result.TotalFiles == 0:
		out.note("No files match. Start the pattern with **/ to look in subfolders too.")
	case deeper:
		out.note("Subfolders have matches too. Start the pattern with **/ to list them.")
	case result.TotalFiles == 0:
		out.note("No files match.")
	}
	return out.finish(result, shown < result.TotalFiles)
}

// Grep shows at most limit files or matching lines, or all that fit if it is zero.
func Grep(q search.Query, result *search.Result, limit int, numbers bool) Report {
	out, files := page{limit: limit}, afterSkip(result.Files, q)
	shown, total, unit := 0, result.TotalFiles, "files"
	if q.Detail == search.Lines {
		shown = out.lines(files, q, numbers)
		total, unit = result.TotalCount, "matching lines, in "+countOf(result.TotalFiles, "file")+","
	} else {
		shown = out.files(files, q.Detail == search.Counts)
	}

	narrow := "Narrow pattern, path or glob"
	if q.Before+q.After > 0 {
		narrow += ", or ask for less context,"
	}
	out.notePage(q.Skip, shown, total, unit, narrow)
	switch {
	case shown < total && q.Detail == search.Counts:
		out.note("The counts of all the files add up to %d.", result.TotalCount)
	case q.Skip+shown < total:
	case out.full && q.PartsOnly:
		out.note("The last line has more matches than are shown.")
	case out.full:
		out.note("The context after the last match was cut. Read the file to see the rest.")
	case result.Selected == 0 && q.Names != nil:
		out.note("No matches: no file of that type is there to search.")
	case result.Selected == 0 && (q.Include != nil || q.Exclude != nil):
		out.note("No matches: glob selects no file.")
	case total == 0:
		out.note("No matches in %s.", countOf(result.Selected-result.Binary, "file"))
	}
	return out.finish(result, shown < total)
}

// notePage says which of the results are shown, unless all are.
func (r *page) notePage(skipped, shown, total int, unit, narrow string) {
	switch last := skipped + shown; {
	case shown == total:
	case skipped >= total:
		r.note("There are only %d %s so offset is past the end.", total, strings.TrimSuffix(unit, ",")+",")
	case last == total:
		r.note("The last %d of %d %s are shown.", shown, total, unit)
	case skipped > 0:
		r.note("After the first %d, %d of %d %s are shown. Set offset to %d to go on.", skipped, shown, total, unit, last)
	case r.full:
		r.note("The first %d of %d %s are shown. %s to see the rest.", shown, total, unit, narrow)
	default:
		r.note("The first %d of %d %s are shown. Raise head_limit to see the rest.", shown, total, unit)
	}
}

func (r *page) finish(result *search.Result, partial bool) Report {
	r.noteGaps(result)
	partial = partial || r.full || r.cut || result.Unreadable.Count+result.Partial.Count > 0
	return Report{Listing: string(r.text), Notes: string(r.notes), Paths: append([]string{}, r.paths...), Partial: partial}
}

func (r *page) note(format string, args ...any) {
	r.notes = fmt.Appendf(r.notes, "["+format+"]\n", args...)
}

// noteGaps says what was not searched: what failed always, and what is left out by design when nothing was found.
func (r *page) noteGaps(result *search.Result) {
	if result.TotalFiles == 0 && result.Ignored > 0 {
		r.note("Ignore files excluded %s. Give an ignored folder as path to search it.", countOf(result.Ignored, "path"))
	}
	if result.TotalFiles == 0 && result.Binary > 0 {
		r.note("Skipped as binary: %s.", countOf(result.Binary, "file"))
	}
	if gap := result.BareCR; gap.Count > 0 && (result.TotalFiles == 0 || gap.Count == result.Selected) {
		r.note("A carriage return alone does not end a line, and there is no newline in %s, starting with %.300q.", countOf(gap.Count, "file"), gap.First)
	}
	if gap := result.NotUTF8; gap.Count > 0 {
		r.note("Characters beyond ASCII cannot be found in text that is not UTF-8, as in %s, starting with %.300q. Write a dot in their place.",
			countOf(gap.Count, "file"), gap.First)
	}
	if gap := result.Unreadable; gap.Count > 0 {
		r.note("Could not read %s, starting with %.300q: %v.", countOf(gap.Count, "path"), gap.First, gap.Err)
	}
	if gap := result.Partial; gap.Count > 0 {
		r.note("Matches may be missing from %s, starting with %.300q: a line over %d MiB is skipped, and multiline takes a file in pieces of that size.",
			countOf(gap.Count, "file"), gap.First, search.MaxHeld>>20)
	}
}

func countOf(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
