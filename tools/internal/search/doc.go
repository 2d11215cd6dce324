// Package search finds files by name and by content inside an [os.Root]. It is
// the engine of the Glob and Grep tools.
//
// A search is a queue of jobs, each of which lists one folder or reads a few
// files, worked off by as many goroutines as there are processors. A job is
// just a path until it starts. So when two searches queue the same job, one
// goroutine can do it for both, and neither is given anything that was read
// before it began. There is no cache, and no goroutine while idle.
//
// Results depend only on the files: they are the first in path order, with
// totals that count everything, however the jobs were shared out.
package search
