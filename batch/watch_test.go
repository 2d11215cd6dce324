package batch_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestAskLearnsOfARemoteWriteAboveOrBelowItsPath(t *testing.T) {
	for written, changed := range map[string]bool{"dir": true, "dir/a": true, "dir/a/b": true, "dir/b": false, "dir/ab": false} {
		inBubble(t, func(t *testing.T, r *rig) {
			remote := batch.Options{Resolver: preflight.Resolve}
			r.asksToWrite("A", "a", deafYesAfter(time.Hour))
			results := r.start(t.Context(), remote, edit("A", "dir/a"))
			r.run(remote, edit("B", written))
			assert.Equal(t, changed, results()[0].Err != nil, written)
		})
	}
}

func TestAskLearnsOfARemoteWriteWhoseCallIsAskingAgain(t *testing.T) {
	slow := deafYesAfter(2 * time.Hour)
	for name, prepare := range map[string]func(*rig, *batch.Options){
		"the tool": func(r *rig, _ *batch.Options) {
			r.then("B", func(ctx context.Context, _ batch.Call) {
				assert.NoError(r.t, batch.Ask(ctx, yes))
				_ = batch.Ask(ctx, slow)
			})
		},
		"After": func(_ *rig, opts *batch.Options) {
			opts.After = func(ctx context.Context, _ *batch.Result) { _ = batch.Ask(ctx, slow) }
		},
	} {
		inBubble(t, func(t *testing.T, r *rig) {
			remote := batch.Options{Resolver: preflight.Resolve}
			r.asksToWrite("A", "a", deafYesAfter(time.Hour))
			results := r.start(t.Context(), remote, edit("A", "a"))
			prepare(r, &remote)
			r.run(remote, edit("B", "a"))
			assert.ErrorContains(t, results()[0].Err, "changed while the user was being asked", name)
		})
	}
}

func TestAskIgnoresARemoteWriteThatWasStoppedBeforeItsPrompt(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		remote := batch.Options{Resolver: preflight.Resolve, Policy: batch.Paths}
		r.asksToWrite("A", "a", deafYesAfter(time.Hour))
		results := r.start(t.Context(), remote, edit("A", "a"))
		r.On("stops").Takes(time.Second)
		r.then("stops", func(ctx context.Context, _ batch.Call) { batch.Stop(ctx, nil) })
		r.asksToWrite("B", "a", yes)
		r.run(remote, read("stops", "b"), edit("B", "a"))
		assert.NoError(t, results()[0].Err)
	})
}
