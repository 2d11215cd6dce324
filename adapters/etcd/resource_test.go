package etcd_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func TestAResourceIsOneLockOnEveryMountAndIsComparedExactly(t *testing.T) {
	client := newServer(t).link().client
	tools := map[string]batch.Tool{"order:aB": batch.Apart(batch.KindWrite, "order:aB"), "order:Ab": batch.Apart(batch.KindWrite, "order:Ab")}
	onNewMount := func(name string, wait time.Duration, meanwhile func()) error {
		root := t.TempDir()
		opts := &batch.Options{Root: root, Tools: tools, Locker: openAt(t, client, "repo", root, nil), LockTimeout: wait}
		executor, err := batch.New(func(context.Context, batch.Call) (batch.Output, error) {
			meanwhile()
			return batch.Output{}, nil
		}, opts)
		require.NoError(t, err)
		return executor.Run(t.Context(), []batch.Call{{Name: name}})[0].Err
	}
	require.NoError(t, onNewMount("order:aB", patience, func() {
		assert.ErrorIs(t, onNewMount("order:aB", 200*time.Millisecond, func() {}), batch.ErrLockTimeout)
		assert.NoError(t, onNewMount("order:Ab", patience, func() {}))
	}))
}
