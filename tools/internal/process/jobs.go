package process

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"weak"
)

// Limits of a table of jobs.
const (
	maxJobsEach = 16  // running, for one owner
	maxJobs     = 256 // running, for all owners
	maxEnded    = 256 // remembered after their end
)

// Jobs are background commands, each of which only its owner can find. The zero
// value is ready, and it is safe for concurrent use.
type Jobs[Owner any] struct {
	mu      sync.Mutex // guards the rest
	jobs    []job[Owner]
	started int
}

type job[Owner any] struct {
	id      string
	owner   weak.Pointer[Owner] // a job does not keep its agent's memory alive
	process *Process
}

// Start starts a command in the background and returns its id. A job counts as
// running for as long as any process of it is left. Errors are worded for a model.
func (j *Jobs[Owner]) Start(r *Runner, owner *Owner, c Command) (id string, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var own []string
	running := 0
	for _, job := range j.jobs {
		if !closed(job.process.gone) {
			running++
			if job.owner.Value() == owner {
				own = append(own, job.id)
			}
		}
	}
	if len(own) >= maxJobsEach {
		return "", fmt.Errorf("you have %d background commands running, which is the limit; stop one of %q with KillShell", maxJobsEach, own)
	}
	if running >= maxJobs && !j.stopOrphanLocked() {
		return "", fmt.Errorf("the agents here have %d background commands running, which is the limit", maxJobs)
	}
	c.Background = true
	p, err := r.Start(c)
	if err != nil {
		return "", err
	}
	excess := len(j.jobs) - running - maxEnded
	j.jobs = slices.DeleteFunc(j.jobs, func(job job[Owner]) bool {
		if excess <= 0 || !closed(job.process.gone) {
			return false
		}
		excess--
		return true
	})
	j.started++
	id = "bash_" + strconv.Itoa(j.started)
	j.jobs = append(j.jobs, job[Owner]{id, weak.Make(owner), p})
	return id, nil
}

// stopOrphanLocked makes room by stopping the oldest job whose owner no longer
// exists, if there is one. Nobody else could stop it.
func (j *Jobs[Owner]) stopOrphanLocked() bool {
	for _, job := range j.jobs {
		if job.owner.Value() == nil && job.process.stopping.Err() == nil {
			job.process.stop()
			return true
		}
	}
	return false
}

// Find returns a job of the owner's.
func (j *Jobs[Owner]) Find(owner *Owner, id string) (*Process, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var own []string
	for _, job := range j.jobs {
		if job.owner.Value() == owner {
			if job.id == id {
				return job.process, nil
			}
			own = append(own, job.id)
		}
	}
	if len(own) == 0 {
		return nil, fmt.Errorf("you have no background command %.80q, nor any other", id)
	}
	return nil, fmt.Errorf("you have no background command %.80q; your latest are %q", id, own[max(len(own)-maxJobsEach, 0):])
}
