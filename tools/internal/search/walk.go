package search

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"syscall"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// filesPerJob splits a large folder between workers.
const filesPerJob = 24

// A worker holds the memory that one goroutine uses again and again.
type worker struct {
	buf     []byte
	spare   []byte
	entries []entry
	tallies []Result // for each rider of the current job
	scans   []fileScan
}

var workers = sync.Pool{New: func() any { return &worker{buf: make([]byte, chunkSize)} }}

func (s *Searcher) do(w *worker, j *job) {
	riders := slices.DeleteFunc(slices.Clone(j.riders), func(r rider) bool { return r.stopped.Load() })
	if len(riders) == 0 {
		return
	}
	for len(w.tallies) < len(riders) {
		w.tallies = append(w.tallies, Result{})
	}
	err := s.visit(w, j, riders)
	for i, r := range riders {
		tally := &w.tallies[i]
		if err != nil && j.named {
			r.results.fail(err)
		} else if err != nil {
			tally.noteSkipped(j.dir, err)
		}
		r.results.add(tally)
		if r.AnyFile && tally.TotalFiles > 0 {
			r.stopped.Store(true)
		}
		clear(tally.Files)
		*tally = Result{Files: tally.Files[:0]}
	}
}

func (s *Searcher) visit(w *worker, j *job, riders []rider) error {
	f, err := s.open(riders[0].top, j.dir)
	if err != nil {
		return err
	}
	defer f.close()

	files := j.files
	if files == nil {
		if w.entries, err = f.list(w.entries[:0], w.buf); err != nil {
			return err
		}
		w.entries = s.visible(j.dir, w.entries)
		if j.named {
			riders[0].rules = s.rulesAbove(riders[0].top, j.dir, &w.tallies[0])
		}
		local := s.rulesIn(f, j.dir, w.entries)
		for i := range riders {
			riders[i].rules = local.over(riders[i].rules, j.dir, &w.tallies[i])
			riders[i].liftBlanketRules(j.dir, w.entries)
		}
		files = s.branch(w, j.dir, riders)
	}
	for _, name := range files {
		if err := s.examine(w, f, j.dir, name, riders); err != nil && j.named && j.files != nil {
			return err
		}
	}
	return nil
}

// branch queues the jobs that the listing of dir leads to, and returns the files left for this one.
func (s *Searcher) branch(w *worker, dir string, riders []rider) []string {
	var jobs []*job
	files := make([]string, 0, len(w.entries))
	for _, e := range w.entries {
		switch {
		case e.isDir:
			if inside := w.enter(dir, e.name, riders); inside != nil {
				jobs = append(jobs, &job{dir: dir + e.name + "/", riders: inside})
			}
		default:
			files = append(files, e.name)
		}
	}
	for riders[0].Regexp != nil && len(files) > filesPerJob {
		jobs = append(jobs, &job{dir: dir, files: files[:filesPerJob], riders: riders})
		files = files[filesPerJob:]
	}
	if jobs != nil {
		s.add(jobs...)
	}
	return files
}

// enter returns the riders that go on into the folder called name.
func (w *worker) enter(dir, name string, riders []rider) (inside []rider) {
	for i := range riders {
		if r, ok := riders[i].enter(dir, name, &w.tallies[i]); ok {
			inside = append(inside, r)
		}
	}
	return inside
}

// examine puts a file to the riders that want it, and reads it at most once.
func (s *Searcher) examine(w *worker, f folder, dir, name string, riders []rider) error {
	scans := w.scans[:0]
	for i := range riders {
		r, tally := &riders[i], &w.tallies[i]
		if !r.selects(dir, name, tally) || s.deniesLinked(dir, name) {
			continue
		}
		if tally.Selected++; r.Regexp == nil {
			tally.record(&r.results, dir, name, File{})
		} else {
			scans = append(scans, newFileScan(r.run, tally, dir, name))
		}
	}
	if len(scans) == 0 {
		return nil
	}
	w.scans = scans
	defer clear(scans)

	err := w.read(f, name, scans)
	for i := range scans {
		if scan := &scans[i]; err != nil && scan.wantsMore() {
			scan.tally.noteSkipped(dir+name, err)
		} else if scan.found.Count > 0 {
			scan.tally.record(&scan.results, dir, name, scan.found)
		}
	}
	return err
}

// noteSkipped counts a path that was not searched, unless it has gone or changed its type since the listing.
func (r *Result) noteSkipped(path string, err error) {
	if errors.Is(err, ErrBinary) {
		r.Binary++
		return
	}
	for _, harmless := range []error{regular.ErrSpecial, regular.ErrFolder, regular.ErrLink, fs.ErrNotExist, syscall.ELOOP, syscall.ENOTDIR} {
		if errors.Is(err, harmless) {
			return
		}
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	r.Unreadable.add(Gap{1, path, err})
}
