package batch_test

import (
	"context"
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

type prompt = func(context.Context) error

// A dialog is a user who takes a while to say yes, and can see one prompt at a time.
type dialog struct {
	t     *testing.T
	mu    sync.Mutex
	open  bool
	asked []string
}

func (d *dialog) yesAfter(id string, delay time.Duration) prompt {
	return func(ctx context.Context) error {
		d.mu.Lock()
		assert.False(d.t, d.open, "the prompt of %s opened over another", id)
		d.open, d.asked = true, append(d.asked, id)
		d.mu.Unlock()
		defer func() {
			d.mu.Lock()
			defer d.mu.Unlock()
			d.open = false
		}()
		return sleep(ctx, delay)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// asksToWrite makes a fake ask, and after a yes write its ID to a file.
func (r *rig) asksToWrite(id, name string, ask prompt) {
	r.On(id).Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		if err := batch.Ask(ctx, ask); err != nil {
			return batch.Output{}, err
		}
		return batch.Output{}, os.WriteFile(r.path(name), []byte(id), 0o644)
	})
}

func (r *rig) content(name string) string {
	data, _ := os.ReadFile(r.path(name))
	return string(data)
}

func hostTools() map[string]batch.Tool {
	tools := batch.DefaultTools()
	tools["fetch"] = batch.Apart(batch.KindRead)
	tools["todos"] = batch.Apart(batch.KindWrite, "todos")
	tools["list"] = batch.Apart(batch.KindRead, "todos")
	tools["explore"] = batch.ReadOnly(batch.Always(batch.KindDelegate))
	tools["make"] = func(batch.Call) (batch.Access, error) { return batch.Access{Search: true}, nil }
	return tools
}

func fetch(id string) batch.Call { return batchtest.Call(id, "fetch") }

func TestCancelingAnOpenPromptReturnsAtOnceAndWritesNothing(t *testing.T) {
	for name, test := range map[string]struct {
		ask      func(context.Context, prompt) error
		resolver preflight.Resolver
	}{
		"without Ask": {ask: func(ctx context.Context, p prompt) error { return p(ctx) }},
		"with Ask":    {ask: batch.Ask},
		"remote":      {ask: batch.Ask, resolver: preflight.Resolve},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.On("edit").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
					if err := test.ask(ctx, (&dialog{t: t}).yesAfter("edit", 2*time.Second)); err != nil {
						return batch.Output{}, err
					}
					return batch.Output{}, os.WriteFile(r.path("a"), nil, 0o644)
				})
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				began := time.Now()
				result := r.executor(batch.Options{Resolver: test.resolver}).Run(ctx, []batch.Call{edit("edit", "a")})[0]
				assert.Equal(t, time.Second, time.Since(began))
				assert.ErrorIs(t, result.Err, context.DeadlineExceeded)
				time.Sleep(time.Minute)
				assert.NoFileExists(t, r.path("a"))
			})
		})
	}
}

func TestAYesAfterACancellationIsAnError(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		ctx, cancel := context.WithCancel(t.Context())
		r.asksToWrite("edit", "a", func(context.Context) error {
			cancel()
			return nil
		})
		assert.ErrorIs(t, r.executor(batch.Options{}).Run(ctx, []batch.Call{edit("edit", "a")})[0].Err, context.Canceled)
		assert.NoFileExists(t, r.path("a"))
	})
}

func TestAPromptWithoutAskStallsOthersForASecondAtMost(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("A").Takes(time.Hour)
		defer r.start(t.Context(), batch.Options{}, edit("A", "a"))()
		began := time.Now()
		search := r.start(t.Context(), batch.Options{}, grep("B", "."))
		assert.NoError(t, r.run(batch.Options{}, edit("C", "c"))[0].Err)
		assert.NoError(t, search()[0].Err)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestAskHoldsNoLockAndNoSlot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("A", "a", (&dialog{t: t}).yesAfter("A", time.Hour))
		exec := r.executor(batch.Options{Limit: 1})
		done := make(chan []batch.Result)
		go func() { done <- exec.Run(t.Context(), []batch.Call{edit("A", "a")}) }()
		synctest.Wait()
		began := time.Now()
		results := exec.Run(t.Context(), []batch.Call{grep("grep", "."), read("read", "a"), edit("other", "c")})
		assert.Equal(t, []string{"succeeded", "succeeded", "succeeded"}, statuses(results))
		assert.Zero(t, time.Since(began))
		assert.NoError(t, (<-done)[0].Err)
	})
}

func TestAskTakesItsLockAndSlotBack(t *testing.T) {
	for _, answer := range []error{nil, errDenied} {
		for _, other := range []struct {
			limit int
			call  batch.Call
		}{{16, read("other", "a")}, {1, read("other", "b")}} {
			inBubble(t, func(t *testing.T, r *rig) {
				r.then("A", func(ctx context.Context, _ batch.Call) {
					assert.Equal(t, answer, batch.Ask(ctx, func(context.Context) error { return answer }))
					time.Sleep(time.Second)
				})
				exec := r.executor(batch.Options{Limit: other.limit})
				go exec.Run(t.Context(), []batch.Call{edit("A", "a")})
				synctest.Wait()
				exec.Run(t.Context(), []batch.Call{other.call})
				r.InOrder("A", "other")
			})
		}
	}
}

func TestAskFailsIfTheFileChangedMeanwhile(t *testing.T) {
	write := func(r *rig, name, text string) { require.NoError(r.t, os.WriteFile(r.path(name), []byte(text), 0o644)) }
	for name, test := range map[string]struct {
		path    string
		change  func(*rig)
		changed bool
	}{
		"same size":     {"a", func(r *rig) { write(r, "a", "new") }, true},
		"removed":       {"a", func(r *rig) { require.NoError(r.t, os.Remove(r.path("a"))) }, true},
		"created":       {"b", func(r *rig) { write(r, "b", "") }, true},
		"link re-aimed": {"link", func(r *rig) { require.NoError(r.t, os.Remove(r.path("link"))); r.symlink("b", "link") }, true},
		"saved as is":   {"a", func(r *rig) { write(r, "a", "old") }, false},
		"another file":  {"a", func(r *rig) { write(r, "b", "new") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				write(r, "a", "old")
				r.symlink("a", "link")
				r.asksToWrite("A", test.path, func(context.Context) error {
					test.change(r)
					return nil
				})
				err := r.run(batch.Options{}, edit("A", test.path))[0].Err
				if assert.Equal(t, test.changed, err != nil) && test.changed {
					assert.ErrorContains(t, err, "changed while the user was being asked")
					assert.NotEqual(t, "A", r.content(test.path))
				}
			})
		})
	}
}

func TestAskLearnsOfRemoteWritesUnderTheSameLocker(t *testing.T) {
	for name, test := range map[string]struct {
		path    string
		locker  pathlock.Locker
		answer  error
		changed bool
	}{
		"same file":      {path: "a", changed: true},
		"another file":   {path: "b"},
		"another tenant": {path: "a", locker: new(pathlock.PathMutex)},
		"denied":         {path: "a", answer: errDenied},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				r.asksToWrite("A", "a", (&dialog{t: t}).yesAfter("A", time.Hour))
				r.asksToWrite("B", "elsewhere", func(context.Context) error { return test.answer })
				results := r.start(t.Context(), batch.Options{Resolver: preflight.Resolve}, edit("A", "a"))
				r.run(batch.Options{Resolver: preflight.Resolve, Locker: test.locker}, edit("B", test.path))
				assert.Equal(t, test.changed, results()[0].Err != nil)
			})
		})
	}
}

func TestPromptsOpenOneAtATimeInSourceOrder(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		d := &dialog{t: t}
		for i, id := range []string{"1", "2", "3"} {
			r.On(id).Takes(time.Duration(3-i) * ms)
			r.asksToWrite(id, id, d.yesAfter(id, time.Second))
		}
		r.run(batch.Options{Policy: policy, Tools: hostTools(), Limit: 1 + int(policy)}, fetch("1"), fetch("2"), fetch("3"))
		assert.Equal(t, []string{"1", "2", "3"}, d.asked)
	})
}

func TestAPromptWaitsNeitherForWorkAfterAYesNorForADelegate(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		began := time.Now()
		r.On("agent").Takes(time.Hour)
		r.then("first", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.Ask(ctx, func(ctx context.Context) error { return sleep(ctx, time.Second) }))
			time.Sleep(time.Hour)
		})
		r.asksToWrite("second", "a", func(context.Context) error {
			assert.Equal(t, time.Second, time.Since(began))
			return nil
		})
		r.run(batch.Options{Tools: hostTools()}, task("agent"), fetch("first"), fetch("second"))
		assert.Equal(t, "second", r.content("a"))
	})
}

func TestHooksAndPromptsOfAnExecutorAndItsForksTakeTurns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		d := &dialog{t: t}
		exec := r.executor(batch.Options{Tools: hostTools(), Before: func(ctx context.Context, call *batch.Call) error {
			return batch.Ask(ctx, d.yesAfter(call.ID, time.Second))
		}})
		ctx, fork := exec.Fork(t.Context(), r.Dispatch, nil, nil)
		r.asksToWrite("f", "a", d.yesAfter("f", time.Second))
		var batches sync.WaitGroup
		for _, e := range []*batch.Executor{exec, exec, fork} {
			batches.Go(func() { e.Run(ctx, []batch.Call{fetch("f"), fetch("f")}) })
		}
		batches.Wait()
		assert.Len(t, d.asked, 12)
	})
}

func TestAfterADenialThatStopsALaterWriteIsNotAsked(t *testing.T) {
	for _, fromPrompt := range []bool{true, false} {
		underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
			d := &dialog{t: t}
			r.On("1").Do(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
				err := batch.Ask(ctx, func(ctx context.Context) error {
					time.Sleep(time.Second)
					if fromPrompt {
						batch.Stop(ctx, errDenied)
					}
					return errDenied
				})
				time.Sleep(time.Second)
				if !fromPrompt {
					batch.Stop(ctx, err)
				}
				return batch.Output{}, err
			})
			r.asksToWrite("2", "b", d.yesAfter("2", 0))
			results := r.run(batch.Options{Policy: policy}, edit("1", "a"), edit("2", "b"))
			assert.Equal(t, errDenied, results[0].Err)
			assert.ErrorIs(t, results[1].Err, batch.ErrStopped)
			assert.Empty(t, d.asked)
			assert.NoFileExists(t, r.path("b"))
		})
	}
}

func TestABrokenResponseClosesAnOpenPrompt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.asksToWrite("f", "a", (&dialog{t: t}).yesAfter("f", time.Hour))
		b := r.executor(batch.Options{Tools: hostTools()}).Begin(t.Context())
		b.Add(fetch("f"))
		synctest.Wait()
		began := time.Now()
		assert.ErrorIs(t, b.Finish(errTool)[0].Err, errTool)
		assert.Zero(t, time.Since(began))
	})
}

func TestAnAbandonedPromptFreesTheTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		never := make(chan struct{})
		defer close(never)
		r.asksToWrite("deaf", "a", func(context.Context) error {
			<-never
			return nil
		})
		r.asksToWrite("next", "b", func(context.Context) error { return nil })
		exec := r.executor(batch.Options{})
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		assert.Equal(t, batch.StatusAbandoned, exec.Run(ctx, []batch.Call{edit("deaf", "a")})[0].Status)
		assert.NoError(t, exec.Run(t.Context(), []batch.Call{edit("next", "b")})[0].Err)
	})
}

func TestAskCanBeWrappedTwiceAndUsedOutsideACall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		no := func(context.Context) error { return errDenied }
		assert.Equal(t, errDenied, batch.Ask(t.Context(), no))
		r.asksToWrite("edit", "a", func(ctx context.Context) error { return batch.Ask(ctx, no) })
		assert.Equal(t, errDenied, r.run(batch.Options{}, edit("edit", "a"))[0].Err)
	})
}

func TestBeforeCanReadAFileWhoseHolderNeedsTheTurn(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var preview batch.Result
		exec := r.executor(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID == "asked" {
				preview = batch.ExecutorOf(ctx).Run(ctx, []batch.Call{read("preview", "a")})[0]
			}
			return nil
		}})
		r.On("holder").Takes(ms)
		r.then("holder", func(ctx context.Context, _ batch.Call) {
			assert.NoError(t, batch.ExecutorOf(ctx).Run(ctx, []batch.Call{read("nested", "a")})[0].Err)
		})
		go exec.Run(t.Context(), []batch.Call{edit("holder", "a")})
		synctest.Wait()
		began := time.Now()
		assert.NoError(t, exec.Run(t.Context(), []batch.Call{edit("asked", "a")})[0].Err)
		assert.NoError(t, preview.Err)
		assert.LessOrEqual(t, time.Since(began), time.Second)
	})
}
