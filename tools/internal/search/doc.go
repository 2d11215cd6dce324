// Package search finds files by name and by content inside an [os.Root]. It is
// the engine of the Glob and Grep tools.
//
// A search is a queue of jobs, each of which lists one folder or reads a few
// files, worked off by as many goroutines as there are processors. A job is
// just a path until it starts. So when two searches queue the same job, one
// goroutine can do it for both, and neither is given anything that was read
// before it began. There is no cache, and no goroutine while idle.
//
// Globs share with Globs and Greps with Greps; a Grep that is multiline or hard
// to filter runs alone. If a shared job panics, its searches start again apart,
// so only the one at fault fails.
//
// Linux opens a folder with one openat2 call that refuses symlinks. Other systems
// go through [os.Root], which takes more calls. Either way nothing outside the
// root is opened, even if a link is swapped in during the search.
//
// There are at most 12 workers to a search. Each holds 64 KiB of a file, or up to
// [MaxHeld] for a long line or a multiline pattern.
//
// Results depend only on the files: they are the first in path order, with
// totals that count everything, however the jobs were shared out.
package search
