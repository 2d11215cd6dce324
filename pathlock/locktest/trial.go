package locktest

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

const base = "/locktest/"

func read(name string) pathlock.Claim  { return pathlock.Claim{Path: base + name} }
func write(name string) pathlock.Claim { return pathlock.Claim{Path: base + name, Write: true} }

// A trial is one run of one rule. Its first failure ends it.
type trial struct {
	a, b     pathlock.Locker
	pause    time.Duration
	requests []*request
	err      error
}

// A request is one call of Acquire. lease and err are set once done is closed.
type request struct {
	claims []pathlock.Claim
	cancel context.CancelFunc
	done   chan struct{}
	lease  pathlock.Lease
	err    error
	freed  bool
}

func (r *request) String() string {
	words := make([]string, len(r.claims))
	for i, c := range r.claims {
		words[i] = fmt.Sprintf("read %q", c.Path)
		if c.Write {
			words[i] = fmt.Sprintf("write %q", c.Path)
		}
	}
	return "[" + strings.Join(words, ", ") + "]"
}

func run(check func(*trial), a, b pathlock.Locker, pause time.Duration) error {
	t := &trial{a: a, b: b, pause: pause}
	done := make(chan struct{})
	go func() {
		defer close(done)
		check(t)
	}()
	<-done
	for _, r := range t.requests {
		r.cancel()
	}
	for _, r := range t.requests {
		if closes(r.done) && r.err == nil && r.lease != nil && !r.freed {
			r.lease.Release()
		}
	}
	return t.err
}

func closes(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	case <-time.After(patience):
		return false
	}
}

func (t *trial) failf(format string, args ...any) {
	t.err = fmt.Errorf(format, args...)
	runtime.Goexit()
}

func (t *trial) start(ctx context.Context, l pathlock.Locker, claims ...pathlock.Claim) *request {
	ctx, cancel := context.WithCancel(ctx)
	r := &request{claims: slices.Clone(claims), cancel: cancel, done: make(chan struct{})}
	t.requests = append(t.requests, r)
	go func() {
		defer close(r.done)
		r.lease, r.err = l.Acquire(ctx, claims...)
	}()
	return r
}

// hold makes a request that must be granted.
func (t *trial) hold(l pathlock.Locker, claims ...pathlock.Claim) *request {
	r := t.start(context.Background(), l, claims...)
	t.granted(r)
	return r
}

// queue makes a request that must wait for another.
func (t *trial) queue(l pathlock.Locker, behind *request, claims ...pathlock.Claim) *request {
	r := t.start(context.Background(), l, claims...)
	t.waiting(r, behind)
	return r
}

func (t *trial) granted(r *request) {
	switch {
	case !closes(r.done):
		t.failf("%v had nothing to wait for, but was not granted in %v", r, patience)
	case r.err != nil:
		t.failf("%v failed: %w", r, r.err)
	case r.lease == nil:
		t.failf("%v returned neither a lease nor an error", r)
	}
}

func (t *trial) waiting(r, behind *request) {
	// Whole unrelated requests stretch the pause to the speed of the Locker.
	for _, l := range []pathlock.Locker{t.a, t.b} {
		time.Sleep(t.pause)
		t.release(t.hold(l, write("unrelated")))
	}
	select {
	case <-r.done:
		if r.err != nil {
			t.failf("%v failed where it had to wait: %w", r, r.err)
		}
		t.failf("%v was granted, but had to wait for %v", r, behind)
	default:
	}
}

func (t *trial) release(r *request) {
	select {
	case <-r.lease.Lost():
		t.failf("the lease of %v was reported lost", r)
	default:
	}
	r.freed = true
	r.lease.Release()
}

// excludes checks that second waits exactly as long as first holds.
func (t *trial) excludes(l pathlock.Locker, first, second pathlock.Claim) {
	holder := t.hold(t.a, first)
	t.handOver(holder, t.queue(l, holder, second))
}

// handOver releases holder, and then each of next as it is granted.
func (t *trial) handOver(holder *request, next ...*request) {
	t.release(holder)
	for _, r := range next {
		t.granted(r)
		t.release(r)
	}
}
