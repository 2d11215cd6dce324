package batch_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/pathlock"
)

// A chaos is a host whose hooks, prompts and tools do all that they are allowed to, at random.
type chaos struct {
	user dialog

	mu     sync.Mutex
	random *rand.Rand
}

type depthKey struct{}

func (c *chaos) pick(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

func (c *chaos) moment() time.Duration { return time.Duration(c.pick(4)) * ms }

func (c *chaos) calls(most int) []batch.Call {
	names := strings.Fields("Read Read Edit Edit Grep make fetch todos explore Task TaskStop unknown")
	calls := make([]batch.Call, 1+c.pick(most))
	for i := range calls {
		calls[i] = batchtest.Call(strconv.Itoa(i), names[c.pick(len(names))], "path", strconv.Itoa(c.pick(2)))
	}
	return calls
}

// act does one random thing with the context of a hook, a prompt or a tool.
func (c *chaos) act(ctx context.Context) error {
	depth, _ := ctx.Value(depthKey{}).(int)
	if depth == 3 {
		return sleep(ctx, c.moment())
	}
	ctx = context.WithValue(ctx, depthKey{}, depth+1)
	switch c.pick(30) {
	case 0, 1, 2, 3, 4:
		return batch.Ask(ctx, c.user.yesAfter("", c.moment()))
	case 5, 6:
		return batch.Ask(ctx, c.act)
	case 7, 8:
		return batch.Idle(ctx, c.act)
	case 9, 10, 11:
		return batch.ExecutorOf(ctx).Run(ctx, c.calls(3))[0].Err
	case 12, 13:
		var both sync.WaitGroup
		both.Go(func() { _ = c.act(ctx) })
		both.Go(func() { _ = c.act(ctx) })
		both.Wait()
	case 14:
		batch.Stop(ctx, nil)
	case 15:
		return batch.ErrPause
	case 16:
		time.AfterFunc(c.moment(), batch.Started(ctx))
	case 17:
		time.Sleep(time.Minute)
	case 18:
		batch.Progress(ctx, "more")
	}
	return sleep(ctx, c.moment())
}

func (c *chaos) dispatch(ctx context.Context, _ batch.Call) (batch.Output, error) {
	if c.pick(30) == 0 {
		panic("chaos")
	}
	return batch.Output{Text: strings.Repeat("x", c.pick(1000))}, c.act(ctx)
}

// stream runs one batch, and checks that Results and Finish agree on it.
func (c *chaos) stream(t *testing.T, exec *batch.Executor) {
	ctx, cancel := context.WithTimeout(t.Context(), []time.Duration{5 * ms, 20 * ms, 24 * time.Hour}[c.pick(3)])
	defer cancel()
	b, calls := exec.Begin(ctx), c.calls(8)
	var yielded []batch.Result
	var reader sync.WaitGroup
	reader.Go(func() {
		for _, result := range b.Results() {
			yielded = append(yielded, result)
		}
	})
	for _, call := range calls {
		time.Sleep(c.moment() / 2)
		b.Add(call)
	}
	began, results := time.Now(), b.Finish(nil)
	reader.Wait()
	assert.Less(t, time.Since(began), 12*time.Hour, "only the cancellation ended it")
	assert.Equal(t, results, yielded)
	assert.Len(t, results, len(calls))
	assert.LessOrEqual(t, told(results), 2000+80*len(calls))
}

func TestRandomHostsNeitherDeadlockNorKeepASlotALockOrTheTurn(t *testing.T) {
	root := resolvedTempDir(t)
	for seed := range 5 * *seeds {
		synctest.Test(t, func(t *testing.T) {
			c := &chaos{user: dialog{t: t}, random: rand.New(rand.NewPCG(seed, 0))}
			limit := int64(1 + c.pick(3))
			slots, locks := semaphore.NewWeighted(limit), new(pathlock.PathMutex)
			opts := batch.Options{
				Root: root, Tools: hostTools(), Policy: policies[c.pick(3)], Limiter: slots, Locker: locks, Budget: 2000,
				Timeout: time.Duration(c.pick(2)) * 2 * ms, EagerEffects: c.pick(2) == 0, SkipAfterFailure: c.pick(4) == 0,
				OnEvent: func(batch.Event) {},
			}
			if c.pick(2) == 0 {
				opts.Before = func(ctx context.Context, _ *batch.Call) error { return c.act(ctx) }
				opts.After = func(ctx context.Context, _ *batch.Result) { _ = c.act(ctx) }
			}
			exec, err := batch.New(c.dispatch, &opts)
			assert.NoError(t, err)
			var sessions sync.WaitGroup
			for range 3 {
				sessions.Go(func() { c.stream(t, exec) })
			}
			sessions.Wait()

			time.Sleep(24 * time.Hour) // for the abandoned calls
			assert.True(t, slots.TryAcquire(limit), "seed %d kept a slot", seed)
			_, free := locks.TryAcquire(pathlock.Claim{Path: "/", Write: true})
			assert.True(t, free, "seed %d kept a lock", seed)
			ctx, fork := exec.Fork(context.WithValue(t.Context(), depthKey{}, 3), func(ctx context.Context, _ batch.Call) (batch.Output, error) {
				return batch.Output{}, batch.Ask(ctx, yes)
			}, nil, nil)
			fork.Run(ctx, []batch.Call{task("last")}) // a turn that was kept makes this deadlock
		})
	}
}
