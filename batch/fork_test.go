package batch_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestAForkOfAForkMayDoNoMoreThanItsParent(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, child := r.executor(batch.Options{}).Fork(t.Context(), r.Dispatch, nil, func(_ batch.Call, access batch.Access) error {
			if access.Kind != batch.KindRead {
				return errDenied
			}
			return nil
		})
		ctx, grandchild := child.Fork(ctx, r.Dispatch, nil, nil)
		assert.Equal(t, []string{"succeeded", "rejected"}, statuses(grandchild.Run(ctx, named("Read Edit"))))
	})
}

func TestAPermitThatIsRevokedWhileACallWaitsKeepsItFromRunning(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var revoked atomic.Bool
		time.AfterFunc(ms, func() { revoked.Store(true) })
		ctx, fork := r.executor(batch.Options{}).Fork(t.Context(), r.Dispatch, nil, func(batch.Call, batch.Access) error {
			if revoked.Load() {
				return errDenied
			}
			return nil
		})
		r.On("0").Takes(time.Second)
		assert.Equal(t, []string{"succeeded", "rejected"}, statuses(fork.Run(ctx, named("Edit Edit"))))
	})
}

func TestDrainWaitsForTheLastCall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, fork := r.executor(batch.Options{}).Fork(t.Context(), r.Dispatch, nil, nil)
		r.On("0").Takes(time.Second)
		r.On("1").Takes(time.Minute)
		b := fork.Begin(ctx)
		defer b.Finish(nil)
		began := time.Now()
		b.Add(read("0", "a"))
		synctest.Wait()
		time.AfterFunc(ms, func() { b.Add(read("1", "a")) })
		limited, cancel := context.WithTimeout(ctx, time.Hour)
		defer cancel()
		assert.NoError(t, fork.Drain(limited))
		assert.Equal(t, time.Minute+ms, time.Since(began))
	})
}

func TestADelegateNeverGetsItsParentsSink(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		sink := new(preflight.Transcript)
		r.then("task", func(ctx context.Context, _ batch.Call) { assert.Nil(t, preflight.SinkOf(ctx)) })
		r.then("bash", func(ctx context.Context, _ batch.Call) {
			assert.Same(t, sink, preflight.SinkOf(ctx))
			assert.Nil(t, preflight.SinkOf(batch.Detach(ctx)))
		})
		assert.Equal(t, []string{"succeeded", "succeeded"}, statuses(r.run(batch.Options{Sink: sink}, task("task"), bash("bash"))))
	})
}

func TestRulesThatADelegateWroteAreReadOnceItHasSettled(t *testing.T) {
	withRuledAgent(t, func(t *testing.T, a *ruledAgent) {
		var settled func()
		a.opts.After = func(ctx context.Context, result *batch.Result) {
			if result.Call.Name == "Task" {
				settled = batch.Started(ctx)
			}
		}
		exec := a.executor()
		exec.Run(t.Context(), []batch.Call{task("")})
		exec.Run(t.Context(), []batch.Call{read("", "a/x")})
		assert.NoError(t, a.save("a/AGENTS.md", "new"))
		settled()
		exec.Run(t.Context(), []batch.Call{read("", "a/x")})
		assert.Equal(t, []string{"root+A", "root+new"}, a.updates)
	})
}
