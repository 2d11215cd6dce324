package tools_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func (w *workspace) run(calls ...batch.Call) []batch.Result { return w.exec.Run(w.Context(), calls) }

func (w *workspace) refusesUnread(name string) {
	w.Helper()
	before := w.get(name)
	assert.ErrorIs(w, w.do(writeOf(name, "mine")).Err, tools.ErrUnread)
	assert.Equal(w, before, w.get(name))
}

func numbered(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "line %d of the file\n", i+1)
	}
	return b.String()
}

func TestWriteRefusesWhatTheModelHasNotSeen(t *testing.T) {
	w := newWorkspace(t, tree{
		"never": "old", "edited": "old\nmore\n", "page": numbered(2001), "past": "old", "wide": "a\n" + strings.Repeat("x", 3000), "binary": "a\x00",
	}, nil)
	w.succeeds(callOf("Grep", "pattern", "old", "output_mode", "content"))
	w.succeeds(editOf("edited", "old", "new"))
	w.succeeds(readOf("page"))
	w.succeeds(pageOf("past", 5, 0))
	w.succeeds(readOf("wide"))
	w.fails(readOf("binary"), "binary")
	for name := range w.files() {
		w.refusesUnread(name)
	}
	w.fails(writeOf("binary", ""), "remove it first")

	w.fails(writeOf("page", ""), "offset=2001 ")
	w.succeeds(pageOf("page", 2001, 0))
	w.succeeds(writeOf("page", ""))
	w.fails(writeOf("wide", ""), "offset=2 ")
	w.succeeds(pageOf("wide", 2, 1))
	w.succeeds(writeOf("wide", ""))
}

func TestAReadInTheSameResponseComesTooLate(t *testing.T) {
	for _, opts := range []*tools.Options{nil, blind} {
		a := newWorkspace(t, tree{"f": "old"}, opts)
		a.succeeds(readOf("f"))
		a.agent(func(*batch.Options) {}).succeeds(editOf("f", "old", "b's"))
		require.ErrorIs(t, a.run(readOf("f"), writeOf("f", "mine"))[1].Err, tools.ErrChanged)
		assert.Equal(t, "b's", a.get("f"))
		a.succeeds(writeOf("f", "mine"))
	}
}

func TestOwnChangesKeepAFileSeen(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old\n", "long": utf16(unicode.LittleEndian, "ĊĊĊ\n"+numbered(9))}, nil)
	w.run(readOf("f"), editOf("f", "old", "new"), editOf("f", "new", "newer"))
	for _, result := range w.run(writeOf("f", "1"), readOf("f"), writeOf("f", "2"), writeOf("g", "1"), editOf("g", "1", "2"), writeOf("g", "3")) {
		require.NoError(t, result.Err)
	}
	w.succeeds(writeOf("f", "3"))

	w.run(pageOf("long", 1, 4), editOf("long", "line 3 ", "a\nb\nc "))
	w.fails(writeOf("long", ""), "offset=7 ")
	w.succeeds(pageOf("long", 7, 0))
	w.succeeds(writeOf("long", ""))
}

func TestWriteKeepsTheFormThatReadHides(t *testing.T) {
	for from, to := range map[string]string{
		"a\r\n": "é\r\nb\r\n", "\ufeffa\n": "\ufeffé\nb\n", utf16(unicode.BigEndian, "a\r\n"): utf16(unicode.BigEndian, "é\r\nb\r\n"),
	} {
		w := newWorkspace(t, tree{"f": from}, nil)
		w.succeeds(readOf("f"))
		w.succeeds(writeOf("f", "é\nb\n"))
		w.succeeds(writeOf("f", "é\nb\n"))
		assert.Equal(t, to, w.get("f"))
	}
}

func TestLinesThatTheBudgetCutAreNotSeen(t *testing.T) {
	w := newWorkspace(t, tree{"small": "a\n", "f": numbered(100)}, nil).agent(func(opts *batch.Options) { opts.Budget = 2000 })
	results := w.run(readOf("small"), readOf("f"))
	require.NotContains(t, results[1].Text(), "line 50 ")
	w.succeeds(writeOf("small", ""))
	w.refusesUnread("f")
	w.succeeds(pageOf("f", 21, 60))
	w.succeeds(writeOf("f", ""))
}

func TestAResponseThatBrokeOffShowsNothing(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil)
	b := w.exec.Begin(t.Context())
	b.Add(readOf("f"))
	require.NoError(t, b.Wait(0).Err)
	b.Finish(errors.New("the stream broke"))
	w.refusesUnread("f")
}

func TestOnlyWhatAHookLetsThroughIsSeen(t *testing.T) {
	for name, c := range map[string]struct {
		change func(string) string
		seen   bool
	}{
		"wrapped":  {func(text string) string { return "<file>" + strings.TrimSpace(text) + "</file>" }, true},
		"replaced": {func(string) string { return "withheld" }, false},
		"redacted": {func(text string) string { return strings.ReplaceAll(text, "line 2 ", "***") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, tree{"f": numbered(3)}, nil).agent(func(opts *batch.Options) {
				opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
					return func(ctx context.Context, call batch.Call) (batch.Output, error) {
						out, err := next(ctx, call)
						out.Text = c.change(out.Text)
						return out, err
					}
				}
			})
			w.succeeds(readOf("f"))
			assert.Equal(t, c.seen, w.do(writeOf("f", "")).Err == nil)
		})
	}
}

// withHostTool returns an agent that has one more tool, called Host.
func (w *workspace) withHostTool(run func(context.Context) (batch.Output, error)) *workspace {
	return w.agent(func(opts *batch.Options) {
		opts.Wrap = func(next batch.Dispatcher) batch.Dispatcher {
			return func(ctx context.Context, call batch.Call) (batch.Output, error) {
				if call.Name == "Host" {
					return run(ctx)
				}
				return next(ctx, call)
			}
		}
	})
}

func TestAForwardedReadCountsIfItsTextIsPassedOn(t *testing.T) {
	w := newWorkspace(t, tree{"shown": "one", "kept": "two"}, nil)
	w = w.withHostTool(func(ctx context.Context) (batch.Output, error) {
		_, err := w.set.Dispatch(ctx, readOf("kept"))
		assert.NoError(t, err)
		return w.set.Dispatch(ctx, readOf("shown"))
	})
	require.ErrorIs(t, w.run(callOf("Host"), writeOf("shown", ""))[1].Err, tools.ErrUnread)
	w.succeeds(writeOf("shown", ""))
	w.refusesUnread("kept")
}

func TestWhatAToolReadsThroughANestedBatchIsItsOwn(t *testing.T) {
	w := newWorkspace(t, tree{"private": "old", "known": "old", "rewritten": "old"}, nil)
	w = w.withHostTool(func(ctx context.Context) (batch.Output, error) {
		exec := batch.ExecutorOf(ctx)
		read := exec.Run(ctx, []batch.Call{readOf("private"), readOf("rewritten"), editOf("known", "old", "new")})
		return read[0].Output, exec.Run(ctx, []batch.Call{writeOf("rewritten", "the tool's")})[0].Err
	})
	w.succeeds(readOf("known"))
	w.succeeds(callOf("Host"))
	w.refusesUnread("private")
	w.refusesUnread("rewritten")
	w.succeeds(writeOf("known", ""))
}

func TestAPausedWriteGoesAheadInAnotherProcessUnlessTheFileChanged(t *testing.T) {
	for _, changed := range []bool{false, true} {
		w := newWorkspace(t, tree{"f": "old", "g": "old"}, nil).agent(func(opts *batch.Options) {
			opts.Before = func(_ context.Context, call *batch.Call) error {
				if call.Name == "Write" {
					return batch.ErrPause
				}
				return nil
			}
		})
		w.succeeds(readOf("f"))
		var journal bytes.Buffer
		b := w.exec.Begin(t.Context())
		b.Journal(&journal)
		for _, call := range []batch.Call{readOf("g"), editOf("g", "old", "new"), editOf("f", "old", "edited"), writeOf("f", "new")} {
			b.Add(call)
		}
		require.Equal(t, batch.StatusPaused, b.Finish(nil)[3].Status)
		if changed {
			w.put("f", "the user's")
		}

		w = w.reopened(nil)
		b, err := w.exec.Resume(t.Context(), &journal)
		require.NoError(t, err)
		if err := b.Finish(nil)[3].Err; changed {
			assert.ErrorIs(t, err, tools.ErrChanged)
		} else {
			assert.NoError(t, err)
			assert.Equal(t, "new", w.get("f"))
		}
		w.succeeds(writeOf("g", "read before the pause"))
	}
}

func TestTheRecordMovesToANewExecutor(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil)
	w.succeeds(readOf("f"))
	saved, err := w.exec.SaveSeen()
	require.NoError(t, err)
	w = w.reopened(nil)
	w.refusesUnread("f")
	require.NoError(t, w.exec.RestoreSeen(saved))
	w.succeeds(writeOf("f", "new"))
}

// Every later release must open this sample.
func TestARecordOfFormatOneIsRestored(t *testing.T) {
	sample, err := os.ReadFile("testdata/seen-v1.json")
	require.NoError(t, err)
	w := newWorkspace(t, tree{"whole": numbered(3), "part": "first\n" + numbered(3), "missing": "new"}, nil)
	prefix := strings.Trim(fmt.Sprintf("%q", w.dir+string(os.PathSeparator)), `"`)
	require.NoError(t, w.exec.RestoreSeen(bytes.ReplaceAll(sample, []byte("/project/"), []byte(prefix))))
	w.succeeds(writeOf("whole", ""))
	w.fails(writeOf("part", ""), "offset=4 ")
	assert.ErrorIs(t, w.do(writeOf("missing", "")).Err, tools.ErrChanged)
}

func TestWhatBeforeReadsAndWritesIsItsOwn(t *testing.T) {
	w := newWorkspace(t, tree{"log": "old"}, nil)
	w.agent(func(opts *batch.Options) {
		opts.Before = func(ctx context.Context, _ *batch.Call) error {
			_, readErr := w.set.Dispatch(ctx, readOf("log"))
			_, writeErr := w.set.Dispatch(ctx, writeOf("log", "the hook's"))
			return errors.Join(readErr, writeErr)
		}
	}).fails(writeOf("log", "mine"), "have not read")
	assert.Equal(t, "the hook's", w.get("log"))
}
