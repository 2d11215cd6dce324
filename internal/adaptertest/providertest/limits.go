package providertest

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"image"
	"image/png"
	"io"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

var tryLimits = flag.Bool("limits", false, "try input near and past the limits, which is meant for a process with a memory cap")

func (api API) limits(t *testing.T) {
	if !*tryLimits {
		t.Skip("slow: give -limits")
	}
	const mark = "MARK"
	run := func(name string, test func(t *testing.T)) {
		debug.FreeOSMemory()
		t.Run(name, test)
	}
	// flood repeats the first frame that has the mark, with 64 KiB in its place, and then goes on if it may.
	flood := func(t *testing.T, script Script, times int, goesOn bool) Outcome {
		frames := api.Frames(script)
		at := slices.IndexFunc(frames, func(frame string) bool { return strings.Contains(frame, mark) })
		return api.Stream(t.Context(), serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			send(w, frames[:at]...)
			chunk := strings.Repeat("x", 1<<16)
			large := strings.Replace(frames[at], mark, chunk, 1)
			for i := 0; i < times && r.Context().Err() == nil; i++ {
				send(w, large)
			}
			for i := at + 1; goesOn && i < len(frames); i++ {
				if before, after, whole := strings.Cut(frames[i], mark); whole {
					send(w, slices.Concat([]string{before}, slices.Repeat([]string{chunk}, times), []string{after})...)
				} else {
					send(w, frames[i])
				}
			}
		}), idleExecutor(t).Begin(t.Context()), nil)
	}
	// The padding puts the mark in a delta that holds nothing but content.
	long := Script{Calls: []Call{{ID: "w", Name: "Write", Path: "abcdefghij", Content: mark + strings.Repeat(" ", DeltaBytes)}}}
	run("large arguments, 15 MiB", func(t *testing.T) {
		outcome := flood(t, long, 240, true)
		require.NoError(t, outcome.Err)
		assert.Equal(t, batch.StatusSucceeded, outcome.Results[0].Status)
		assert.Greater(t, len(outcome.Results[0].Call.Args), 15<<20)
	})
	run("large text", func(t *testing.T) {
		mebibytes := 31
		if api.KeepsNoDeltas {
			mebibytes = 15 // it comes in one event, of which the SDK makes many copies
		}
		require.NoError(t, flood(t, Script{Text: mark}, mebibytes*16, true).Err)
	})
	for name, script := range map[string]Script{"past the limit, 160 MiB of arguments": long, "past the limit, 160 MiB of text": {Text: mark}} {
		run(name, func(t *testing.T) {
			want := provider.ErrTooLarge
			if api.KeepsNoDeltas {
				want = provider.ErrNoEnd
			}
			outcome := flood(t, script, 2560, false)
			assert.ErrorIs(t, outcome.Err, want)
			assert.True(t, api.KeepsNoDeltas || len(api.next(t, outcome)) < 1000, "the response went back")
		})
	}
	many := func(t *testing.T, calls int) error {
		var script Script
		for i := range calls {
			script.Calls = append(script.Calls, Call{ID: fmt.Sprint(i), Name: "Stop"})
		}
		frames := api.Frames(script)
		return api.Stream(t.Context(), serve(t, func(w http.ResponseWriter, _ *http.Request) { send(w, frames...) }), idleExecutor(t).Begin(t.Context()), nil).Err
	}
	run("many calls, 10,000", func(t *testing.T) { assert.NoError(t, many(t, 10_000)) })
	run("past the limit, 70,000 calls", func(t *testing.T) { assert.ErrorIs(t, many(t, 70_000), provider.ErrTooLarge) })
	run("pictures of 8,192 pixels square", func(t *testing.T) {
		var data bytes.Buffer
		require.NoError(t, (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, image.NewNRGBA(image.Rect(0, 0, 8192, 8192))))
		debug.FreeOSMemory()
		tr := api.Trial()
		tr.Tool = func(context.Context, batch.Call) (batch.Output, error) {
			return batch.Output{Media: slices.Repeat([]batch.Media{{Data: data.Bytes()}}, 2)}, nil
		}
		assert.Len(t, sizes(t, tr.Stream(t, api.Frames(Script{Calls: []Call{read}})...).Request), 2)
	})
}
