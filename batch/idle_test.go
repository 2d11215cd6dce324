package batch_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestIdleFreesTheSlotAndKeepsTheLock(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.then("idle", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.Idle(ctx, func(ctx context.Context) error { return sleep(ctx, 10*time.Second) }))
		})
		exec := r.executor(batch.Options{Limit: 1, Timeout: time.Second})
		go exec.Run(t.Context(), []batch.Call{edit("idle", "a")})
		synctest.Wait()
		exec.Run(t.Context(), []batch.Call{read("free", "b"), read("locked", "a")})
		r.Overlapped("idle", "free")
		r.InOrder("idle", "locked")
	})
}

func TestIdleEndsAtOnceEvenForARemoteWrite(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("edit").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
			return batch.Output{}, batch.Idle(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil })
		})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Equal(t, batch.StatusFailed, r.executor(batch.Options{Resolver: preflight.Resolve}).Run(ctx, []batch.Call{edit("edit", "a")})[0].Status)
	})
}

func TestIdleTakesTheSlotBack(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.then("idle", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.Idle(ctx, yes))
			time.Sleep(time.Second)
		})
		exec := r.executor(batch.Options{Limit: 1})
		go exec.Run(t.Context(), []batch.Call{read("idle", "a")})
		synctest.Wait()
		exec.Run(t.Context(), []batch.Call{read("other", "b")})
		r.InOrder("idle", "other")
	})
}

func TestIdleAfterACancellationWaitsWithAnEndedContext(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		r.then("edit", func(ctx context.Context, _ batch.Call) {
			cancel()
			_ = batch.Idle(ctx, func(ctx context.Context) error {
				assert.Error(t, ctx.Err())
				return nil
			})
		})
		r.executor(batch.Options{Resolver: preflight.Resolve}).Run(ctx, []batch.Call{edit("edit", "a")})
	})
}
