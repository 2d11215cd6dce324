package batch_test

import (
	"bytes"
	"context"
	"os"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestADenialKeepsItsPlaceBehindASlowRead(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.On("slow").Takes(time.Second)
		results := r.run(batch.Options{Policy: policy, Before: denying("denied")}, read("slow", "a"), read("denied", "b"))
		assert.Equal(t, []string{"succeeded", "rejected"}, statuses(results))
		assert.Equal(t, errDenied, results[1].Err)
		r.NotStarted("denied")
	})
}

func TestPromptsComeOneAtATimeSoAlwaysSkipsTheRest(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		var prompts []string
		always := false
		results := r.run(batch.Options{Policy: policy, Before: func(_ context.Context, call *batch.Call) error {
			if !always {
				prompts = append(prompts, call.ID)
				time.Sleep(time.Second)
				always = true
			}
			return nil
		}}, edit("a", "a"), edit("b", "b"), edit("c", "c"))
		assert.Equal(t, []string{"a"}, prompts)
		assert.Equal(t, []string{"succeeded", "succeeded", "succeeded"}, statuses(results))
	})
}

func TestBeforeWaitsOnlyForWhatItsCallWaitsFor(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		began, asked := time.Now(), map[string]time.Duration{}
		r.timed(batch.Options{Policy: batch.Paths, Before: func(_ context.Context, call *batch.Call) error {
			asked[call.ID] = time.Since(began)
			return nil
		}}, edit("first", "a"), edit("apart", "b"), edit("second", "a"))
		assert.Equal(t, map[string]time.Duration{"first": 0, "apart": 0, "second": 20 * ms}, asked)
	})
}

func TestAnOpenPromptDoesNotHoldUpEarlierReads(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		answer := make(chan error)
		wait := r.start(t.Context(), batch.Options{Before: func(_ context.Context, call *batch.Call) error {
			if call.ID == "ask" {
				return <-answer
			}
			return nil
		}}, read("early", "a"), read("ask", "b"))
		r.On("early").AwaitStart()
		answer <- nil
		wait()
		r.InOrder("early", "ask")
	})
}

func TestBeforeSeesWhereASymlinkLeads(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.symlink("secret", "innocent")
		var bound batch.Binding
		r.run(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			bound, _ = batch.Bound(ctx, *call)
			return nil
		}}, edit("edit", "innocent"))
		assert.Equal(t, batch.Access{Kind: batch.KindWrite, Writes: []string{r.path("secret")}}, bound.Access)
		assert.False(t, bound.Running)
	})
}

func TestARewrittenCallIsCheckedAndClassifiedAgain(t *testing.T) {
	rewrites := map[string]func(*batch.Call){
		"new arguments": func(c *batch.Call) { *c = read("other id", "a") },
		"in place":      func(c *batch.Call) { c.Args[bytes.LastIndexByte(c.Args, 'b')] = 'a' },
		"new name":      func(c *batch.Call) { c.Name = "Bash" },
	}
	for name, rewrite := range rewrites {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T, r *rig) {
				calls := []batch.Call{edit("write", "a"), read("moved", "b"), edit("later", "a"), read("broken", "c")}
				r.On("write").Takes(ms)
				r.On("moved").Takes(ms)
				results := r.run(batch.Options{Policy: batch.Paths, Locker: noLocks{}, Before: func(_ context.Context, call *batch.Call) error {
					switch call.ID {
					case "moved":
						rewrite(call)
					case "broken":
						call.Args = []byte(`{"path":"a","path":"b"}`)
					}
					return nil
				}}, calls...)
				r.InOrder("write", "moved", "later")
				assert.NotEqual(t, calls[1], results[1].Call)
				assert.Equal(t, read("moved", "b"), calls[1], "the caller's bytes")
				assert.ErrorContains(t, results[3].Err, "more than once")
			})
		})
	}
}

func TestAfterChangesTheResultBeforeDependentsStart(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("mended").Fail(errTool)
		results := r.run(batch.Options{After: func(_ context.Context, result *batch.Result) {
			result.Output.Text = "was " + result.Status.String()
			if result.Err = nil; result.Call.ID == "spoiled" {
				time.Sleep(time.Second)
				r.NotStarted("mended")
				result.Err = errDenied
			}
		}}, edit("spoiled", "a"), edit("mended", "a"))
		assert.Equal(t, []string{"failed", "succeeded"}, statuses(results))
		assert.Equal(t, "was succeeded\ndenied", results[0].Text())
		assert.Equal(t, "was failed", results[1].Text())
	})
}

func TestAPanicOrGoexitIsThatCallsResultAlone(t *testing.T) {
	for how, blowUp := range map[string]func(){"panic: boom": func() { panic("boom") }, "Goexit": runtime.Goexit} {
		for where, want := range map[string]string{"Tool": "rejected", "Before": "rejected", "dispatcher": "failed", "After": "failed"} {
			t.Run(how+" in "+where, func(t *testing.T) {
				underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
					at := func(here string, call batch.Call) {
						if here == where && call.ID == "bad" {
							blowUp()
						}
					}
					r.then("bad", func(_ context.Context, call batch.Call) { at("dispatcher", call) })
					r.On("sibling").Takes(time.Second)
					results := r.run(batch.Options{
						Policy: policy, Limit: 2,
						Tools: map[string]batch.Tool{"Edit": func(call batch.Call) (batch.Access, error) {
							at("Tool", call)
							return batch.Writes("file_path")(call)
						}},
						Before: func(_ context.Context, call *batch.Call) error { at("Before", *call); return nil },
						After:  func(_ context.Context, result *batch.Result) { at("After", result.Call) },
					}, edit("sibling", "b"), edit("bad", "a"), edit("next", "a"))

					assert.Equal(t, []string{"succeeded", want, "succeeded"}, statuses(results))
					var panicked *batch.PanicError
					require.ErrorAs(t, results[1].Err, &panicked)
					assert.ErrorContains(t, panicked, how)
					assert.Contains(t, string(panicked.Stack), "hooks_test.go")
					assert.Equal(t, where == "After", results[1].Output.Text == "bad", "output is kept")
				})
			})
		}
	}
}

func TestWrapGoesRoundTheDispatcher(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		results := r.run(batch.Options{Wrap: func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				output, err := next(ctx, call)
				return batch.Output{Text: "(" + output.Text + ")"}, err
			}
		}}, read("inner", "a"))
		assert.Equal(t, "(inner)", results[0].Text())
	})
}

func TestValueIsKeptOnError(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Do(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{Value: 7}, errTool })
		result := r.run(batch.Options{}, reads(1)...)[0]
		assert.Equal(t, 7, result.Output.Value)
		assert.Equal(t, errTool, result.Err)
	})
}

func TestStopFromBeforeLetsEarlierCallsFinishAndSkipsLaterOnes(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.On("earlier").Takes(time.Minute)
		results := r.run(batch.Options{Policy: policy, Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID != "no" {
				return nil
			}
			batch.Stop(ctx, errDenied)
			return errDenied
		}}, read("earlier", "a"), read("no", "b"), read("later", "c"))
		assert.Equal(t, []string{"succeeded", "rejected", "skipped"}, statuses(results))
		assert.ErrorIs(t, results[2].Err, batch.ErrStopped)
		assert.ErrorIs(t, results[2].Err, errDenied)
	})
}

func TestStopFromAToolSkipsWhatHasNotStarted(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("done").Takes(ms)
		r.then("done", func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, nil) })
		r.On("running").Takes(time.Minute)
		b := r.executor(batch.Options{}).Begin(t.Context())
		b.Add(read("done", "a"))
		b.Add(read("running", "b"))
		b.Add(edit("waiting", "a"))
		time.Sleep(2 * ms)
		b.Add(read("late", "c"))
		assert.Equal(t, []string{"succeeded", "succeeded", "skipped", "skipped"}, statuses(b.Finish(nil)))
	})
}

func TestSkipAfterFailureSkipsExactlyTheDependents(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("fails").Takes(ms).Fail(errTool)
		calls := []batch.Call{edit("fails", "a"), edit("next", "a"), read("then", "a"), edit("apart", "b"), bash("test")}
		opts := batch.Options{Policy: batch.Paths, SkipAfterFailure: true}
		want := []string{"failed", "skipped", "skipped", "succeeded", "skipped"}
		assert.Equal(t, want, statuses(r.run(opts, calls...)))

		opts.Before = denying("next") // never asked
		assert.Equal(t, want, statuses(r.run(opts, calls...)))
		assert.Equal(t, []string{"rejected", "skipped"}, statuses(r.run(opts, edit("next", "a"), bash("test"))))
		assert.Equal(t, []string{"succeeded", "rejected", "skipped"}, statuses(r.run(opts, read("ok", "b"), raw("Edit", "{"), bash("test"))))
	})
}

func TestABindingBelongsToOneCallWhileItRuns(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		exec, call := r.executor(batch.Options{}), read("call", "a")
		var kept context.Context
		r.then("call", func(ctx context.Context, _ batch.Call) {
			kept = ctx
			bound, ok := batch.Bound(ctx, call)
			assert.True(t, ok && bound.Running)
			assert.Equal(t, []string{r.path("a")}, bound.Paths())
			assert.Same(t, exec, batch.ExecutorOf(ctx))
			for _, other := range []batch.Call{read("call", "b"), edit("call", "a"), read("other", "a")} {
				_, ok = batch.Bound(ctx, other)
				assert.False(t, ok)
			}
			_, ok = batch.Bound(batch.Detach(ctx), call)
			assert.False(t, ok)
			assert.Nil(t, batch.ExecutorOf(batch.Detach(ctx)))
		})
		exec.Run(t.Context(), []batch.Call{call})
		_, ok := batch.Bound(kept, call)
		assert.False(t, ok)
	})
}

func TestAddNeverWaitsForAHookOrATool(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("0").Takes(time.Hour)
		began := time.Now()
		b := r.executor(batch.Options{
			Limit:   1,
			Before:  func(context.Context, *batch.Call) error { time.Sleep(time.Second); return nil },
			OnEvent: func(batch.Event) { time.Sleep(time.Second) },
		}).Begin(t.Context())
		for _, call := range append(reads(3), batchtest.Call("x", "Bash")) {
			b.Add(call)
			synctest.Wait()
		}
		assert.Zero(t, time.Since(began))
		assert.Len(t, b.Finish(nil), 4)
	})
}

func TestBeforeSeesTheLikelyTargetOfAnUnresolvedPath(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.symlink("secret", "innocent")
		var bound batch.Binding
		r.run(batch.Options{Before: func(ctx context.Context, call *batch.Call) error {
			bound, _ = batch.Bound(ctx, *call)
			return nil
		}}, edit("edit", "missing/../innocent"))
		assert.Equal(t, batch.KindWrite, bound.Kind)
		assert.Equal(t, []string{r.path("secret")}, bound.Writes)
		assert.Contains(t, bound.Why, "no certain place")
	})
}

func TestAnUnsettledDelegateDoesNotKeepItsBatchInMemory(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var settled func()
		r.then("task", func(ctx context.Context, _ batch.Call) { settled = batch.Started(ctx) })
		args := weak.Make(&r.run(batch.Options{}, raw("Read", strings.Repeat("x", 1<<10)), task("task"))[0].Call.Args[0])
		synctest.Wait()
		runtime.GC()
		assert.Nil(t, args.Value())
		settled()
	})
}

func TestAPreviewInBeforeIsMarkedAndChangesNoPrompt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		require.NoError(t, os.WriteFile(r.path("AGENTS.md"), []byte("rules"), 0o644))
		marked := map[string]bool{}
		for _, id := range []string{"preview", "search"} {
			r.then(id, func(ctx context.Context, _ batch.Call) { marked[id] = batch.InBefore(ctx) })
		}
		var prompt preflight.Transcript
		r.run(batch.Options{Sink: &prompt, Before: func(ctx context.Context, call *batch.Call) error {
			if call.ID != "denied" {
				return nil
			}
			batch.ExecutorOf(ctx).Run(ctx, []batch.Call{read("preview", "a")})
			return errDenied
		}}, edit("denied", "a"), grep("search", "."))
		assert.Equal(t, map[string]bool{"preview": true, "search": false}, marked)
		assert.Empty(t, prompt.Entries())
	})
}
