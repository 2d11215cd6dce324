package batch_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/filejournal"
	"github.com/toolbatch/toolbatch/batch/provider"
	"github.com/toolbatch/toolbatch/batch/relay"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
	delegates "github.com/toolbatch/toolbatch/tools/task"
)

var sentinels = []error{
	batch.ErrStopped, batch.ErrLockTimeout, batch.ErrTimeout, batch.ErrPause, filejournal.ErrBusy,
	provider.ErrTruncated, provider.ErrAborted, provider.ErrNoEnd, provider.ErrTooLarge, provider.ErrOtherTurn, relay.ErrCutOff,
	pathlock.ErrLost, preflight.ErrSkipped, preflight.ErrUnresolved, tools.ErrChanged, tools.ErrUnread, tools.ErrClosed, delegates.ErrStopped,
	context.Canceled, context.DeadlineExceeded, fs.ErrNotExist, io.ErrUnexpectedEOF,
}

func TestEverySentinelMatchesItselfAndNoOtherAfterAResume(t *testing.T) {
	var errs []error
	for _, sentinel := range sentinels {
		errs = append(errs, sentinel, fmt.Errorf("outer: %w", errors.Join(errTool, fmt.Errorf("inner: %w", sentinel))))
	}
	exec := sampleExecutor(t, batch.Options{After: func(ctx context.Context, result *batch.Result) {
		bound, _ := batch.Bound(ctx, result.Call)
		result.Err = errs[bound.Index]
	}}, noop)
	var journal bytes.Buffer
	runJournaled(t.Context(), exec, &journal, reads(len(errs))...)
	b, err := sampleExecutor(t, batch.Options{}, noop).Resume(t.Context(), &journal)
	require.NoError(t, err)
	for i, result := range b.Finish(nil) {
		assert.EqualError(t, result.Err, errs[i].Error())
		for _, sentinel := range sentinels {
			assert.Equal(t, errors.Is(errs[i], sentinel), errors.Is(result.Err, sentinel), "%q is %q", errs[i], sentinel)
		}
	}
}
