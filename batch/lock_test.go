package batch_test

import (
	"context"
	"fmt"
	"os"
	"path"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

type lockerFunc func(context.Context, ...pathlock.Claim) (pathlock.Lease, error)

func (f lockerFunc) Acquire(ctx context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
	return f(ctx, claims...)
}

// noLocks grants everything, so that only the planner can keep calls apart.
type noLocks struct{}

func (noLocks) Acquire(context.Context, ...pathlock.Claim) (pathlock.Lease, error) {
	return losable(nil), nil
}

type losable chan struct{}

func (losable) Release()                {}
func (l losable) Lost() <-chan struct{} { return l }

// A countingLocker grants everything after a delay, even if the context has ended.
type countingLocker struct {
	losable
	delay time.Duration
	held  atomic.Int32
}

func (l *countingLocker) Acquire(context.Context, ...pathlock.Claim) (pathlock.Lease, error) {
	time.Sleep(l.delay)
	l.held.Add(1)
	return l, nil
}

func (l *countingLocker) Release() { l.held.Add(-1) }

// claimsOf runs calls and returns each request that the locker saw.
func (r *rig) claimsOf(opts batch.Options, calls ...batch.Call) (requests [][]pathlock.Claim) {
	opts.Policy = batch.Serial
	opts.Locker = lockerFunc(func(_ context.Context, claims ...pathlock.Claim) (pathlock.Lease, error) {
		requests = append(requests, claims)
		return losable(nil), nil
	})
	r.run(opts, calls...)
	return requests
}

func (r *rig) claim(name string, write bool) pathlock.Claim {
	return pathlock.Claim{Path: preflight.Key(r.path(name)), Write: write}
}

func TestAFileUnderALinkedFolderHasOneLockBeforeAndAfterItExists(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.mkdir("target")
		r.symlink("target", "alias")
		calls := []batch.Call{edit("target", "target/new"), edit("alias", "alias/new")}
		r.timed(batch.Options{Policy: batch.Paths}, calls...)
		r.InOrder("target", "alias")

		want := [][]pathlock.Claim{{r.claim("target/new", true)}, {r.claim("target/new", true)}}
		assert.Equal(t, want, r.claimsOf(batch.Options{}, calls...))
		r.create("target/new")
		assert.Equal(t, want, r.claimsOf(batch.Options{}, calls...))
	})
}

func TestOnlyDeclaredPathsOfAllowedCallsAreLocked(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.create("one")
		require.NoError(t, os.Link(r.path("one"), r.path("two")))
		assert.Equal(t, [][]pathlock.Claim{
			{r.claim("src", false)},
			{r.claim(".", false)}, // not all that is above the root
			{r.claim("one", true), r.claim(".", true)},
		}, r.claimsOf(batch.Options{Before: denying("denied")},
			bash("bash"), task("task"), edit("denied", "a"), grep("src", "src"), grep("all", "/"), edit("linked", "one")))
	})
}

func TestExecutorsThatHaveNotMetExcludeEachOther(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("write").Takes(time.Second)
		run := func(root string, call batch.Call) time.Duration {
			exec, err := batch.New(r.Dispatch, &batch.Options{Root: root})
			assert.NoError(t, err)
			began := time.Now()
			exec.Run(t.Context(), []batch.Call{call})
			return time.Since(began)
		}
		go run(r.root, edit("write", "sub/a"))
		r.On("write").AwaitStart()
		assert.Zero(t, run(r.root, read("other", "sub/b")))
		assert.Equal(t, time.Second, run(r.path("sub"), read("same", "a")))
	})
}

func TestALongWaitForALockFailsAndNamesThePath(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("holder").Hold()
		r.start(t.Context(), batch.Options{}, edit("holder", "a"))
		began := time.Now()
		results := r.run(batch.Options{Limit: 1}, read("waiter", "a"), read("other", "b"))
		assert.Equal(t, time.Minute, time.Since(began))
		assert.Equal(t, []string{"rejected", "succeeded"}, statuses(results))
		assert.ErrorIs(t, results[0].Err, batch.ErrLockTimeout)
		assert.ErrorContains(t, results[0].Err, fmt.Sprintf("%q", r.path("a")))
	})
}

func TestACallHoldsNoSlotWhileItWaitsForALock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("holder").Takes(time.Second)
		r.start(t.Context(), batch.Options{}, edit("holder", "a"))
		b := r.executor(batch.Options{Limit: 1}).Begin(t.Context())
		b.Add(read("waiter", "a"))
		time.Sleep(ms)
		b.Add(read("other", "b"))
		b.Finish(nil)
		r.InOrder("other", "waiter")
	})
}

func TestALockerThatFailsRejectsTheCall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		down := lockerFunc(func(context.Context, ...pathlock.Claim) (pathlock.Lease, error) { return nil, errDenied })
		results := r.run(batch.Options{Locker: down}, edit("edit", "a"), bash("bash"))
		assert.Equal(t, []string{"rejected", "succeeded"}, statuses(results))
		assert.ErrorIs(t, results[0].Err, errDenied)
	})
}

func TestALostLockCancelsTheCallAndItsResultSaysSo(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		lease := make(losable)
		time.AfterFunc(time.Second, func() { close(lease) })
		r.On("write").Hold()
		r.On("read").Hold()
		r.On("deaf").Takes(time.Minute).IgnoreCancel()
		locker := lockerFunc(func(context.Context, ...pathlock.Claim) (pathlock.Lease, error) { return lease, nil })
		results := r.run(batch.Options{Policy: batch.Paths, Locker: locker},
			edit("write", "a"), read("read", "b"), edit("deaf", "c"), edit("late", "c"))
		assert.Equal(t, []string{"failed", "failed", "failed", "rejected"}, statuses(results))
		for _, result := range results {
			assert.ErrorIs(t, result.Err, pathlock.ErrLost)
		}
	})
}

func TestTenantsWithTheirOwnResolverAndLockerNeverMeet(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.symlink("loop", "loop") // the local disk would refuse this root
		root := path.Join(r.root, "loop")
		tenant := func() batch.Options {
			return batch.Options{Root: root, Policy: batch.Paths, Locker: new(pathlock.PathMutex),
				Resolver: func(_ context.Context, root, name string) (preflight.Path, error) {
					if name == "down" {
						return preflight.Path{}, errTool
					}
					return preflight.Path{Name: path.Join(root, strings.Replace(name, "alias", "a", 1))}, nil
				}}
		}
		r.On("theirs").Hold()
		r.start(t.Context(), tenant(), edit("theirs", "a"))
		assert.Equal(t, 40*ms, r.timed(tenant(), edit("ours", "a"), edit("alias", "alias")))
		assert.Equal(t, []string{"rejected"}, statuses(r.run(tenant(), edit("unlocked", "down"))))
	})
}
