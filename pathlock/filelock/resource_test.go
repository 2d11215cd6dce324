package filelock

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func TestAResourceIsLockedAgainstAnotherLocker(t *testing.T) {
	parent := t.TempDir()
	// A tool's name is its resource. JSON would turn both invalid bytes into one character.
	tools := map[string]batch.Tool{"a/\xff": batch.Apart(batch.KindWrite, "a/\xff"), "a/\xfe": batch.Apart(batch.KindWrite, "a/\xfe"), "a": batch.Apart(batch.KindWrite, "a")}
	run := func(name string, wait time.Duration, meanwhile func()) error {
		executor, err := batch.New(func(context.Context, batch.Call) (batch.Output, error) {
			meanwhile()
			return batch.Output{}, nil
		}, &batch.Options{Root: t.TempDir(), Tools: tools, Locker: open(t, parent), LockTimeout: wait})
		require.NoError(t, err)
		return executor.Run(t.Context(), []batch.Call{{Name: name}})[0].Err
	}
	require.NoError(t, run("a/\xff", time.Minute, func() {
		assert.ErrorIs(t, run("a/\xff", 50*time.Millisecond, func() {}), batch.ErrLockTimeout)
		assert.NoError(t, run("a/\xfe", 20*time.Second, func() {}))
		assert.NoError(t, run("a", 20*time.Second, func() {}))
	}))
}
