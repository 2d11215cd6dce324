package search

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/toolbatch/toolbatch/tools/internal/search/glob"
	"github.com/toolbatch/toolbatch/tools/internal/search/ignore"
)

// maxWorkers bounds a search's memory. The kernel keeps more from helping much.
const maxWorkers = 12

// A job lists a folder, or reads some of its files, for one search or several.
type job struct {
	dir     string   // empty for the root, else ending in a slash
	files   []string // nil to list the folder
	named   bool     // this is the Path of a query
	riders  []rider
	started bool
}

// A rider is a search's part in a job.
type rider struct {
	*run
	rules            *ignore.Rules
	include, exclude glob.Pattern

	spelled bool         // the query spells out the name of the job's folder
	asked   glob.Pattern // what remains of the globs that do so
}

type jobKey struct {
	dir, firstFile string
	reads          bool
}

// key returns what j has in common with jobs that could be done along with it.
// A search that costs far more than its partner would only hold that one up, so
// listing goes with listing, reading with reading, and slow matching with nothing.
func (j *job) key() (key jobKey, shareable bool) {
	re := j.riders[0].Regexp
	key = jobKey{dir: j.dir, reads: re != nil}
	if j.files != nil {
		key.firstFile = j.files[0]
	}
	return key, !j.named && !j.riders[0].alone && (re == nil || re.cheap())
}

// add queues jobs for their riders. Where the same job is already waiting, they join it.
//
// Queues are first in, first out. That leaves a folder waiting for long, and so
// a search that began late soon finds most of its jobs still there to join.
func (s *Searcher) add(jobs ...*job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, j := range jobs {
		riders := j.riders
		if key, shareable := j.key(); shareable {
			if same := s.waiting[key]; same == nil {
				s.waiting[key] = j
			} else if slices.Equal(same.files, j.files) {
				same.riders, j = slices.Concat(same.riders, riders), same
			}
		}
		for _, r := range riders {
			r.queue = append(r.queue, j)
			r.unfinished++
			if r.workers < r.workerLimit {
				r.workers++
				go s.work(r.run)
			}
		}
	}
}

// next reports that finished, if any, is done, and starts the next job of r.
// If there is none, the calling worker must end.
func (s *Searcher) next(r *run, finished *job) *job {
	s.mu.Lock()
	defer s.mu.Unlock()
	if finished != nil {
		for _, rider := range finished.riders {
			if rider.unfinished--; rider.unfinished == 0 {
				rider.top.Close()
				close(rider.done)
			}
		}
	}
	for len(r.queue) > 0 {
		j := r.queue[0]
		r.queue[0], r.queue = nil, r.queue[1:]
		if !j.started {
			j.started = true
			if key, _ := j.key(); s.waiting[key] == j {
				delete(s.waiting, key)
			}
			return j
		}
	}
	r.workers--
	return nil
}

func (s *Searcher) work(r *run) {
	w := workers.Get().(*worker)
	defer workers.Put(w)
	for j := s.next(r, nil); j != nil; j = s.next(r, j) {
		s.doSafely(w, j)
		// Let the other calls of a batch start, while there is still work to share.
		runtime.Gosched()
	}
}

// errSharedPanic ends the searches of a job that panicked, which may be the fault of any one of them.
var errSharedPanic = errors.New("a shared job panicked")

// doSafely turns a panic into an error, since no caller can recover it on this goroutine.
func (s *Searcher) doSafely(w *worker, j *job) {
	defer func() {
		if value := recover(); value != nil {
			w.tallies = nil
			err := errSharedPanic
			if len(j.riders) == 1 {
				err = fmt.Errorf("search panicked: %v\n%s", value, debug.Stack())
			}
			for _, r := range j.riders {
				r.results.fail(err)
				r.stopped.Store(true)
			}
		}
	}()
	s.do(w, j)
}
