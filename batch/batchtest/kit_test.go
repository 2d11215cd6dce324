package batchtest_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

// A spy is a test that is expected to fail.
type spy struct {
	testing.TB
	failures []string
	log      strings.Builder
	cleanups []func()
}

func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}
func (s *spy) Fatalf(format string, args ...any) { s.Errorf(format, args...) }
func (s *spy) Logf(format string, args ...any)   { fmt.Fprintf(&s.log, format, args...) }
func (s *spy) Failed() bool                      { return len(s.failures) > 0 }
func (s *spy) Cleanup(f func())                  { s.cleanups = append(s.cleanups, f) }

func read(id string) batch.Call { return batchtest.Call(id, "Read", "file_path", id) }

func TestHeldCallsOverlapWithNoClock(t *testing.T) {
	script, rec := batchtest.NewScript(t), batchtest.NewRecorder(t)
	a, b := script.On("a").Hold(), script.On("b").Hold()
	run := rec.Executor(script.Dispatch, nil).Begin(t.Context())
	run.Add(read("a"))
	run.Add(read("b"))
	run.Add(batchtest.Call("edit", "Edit", "file_path", "a"))
	a.AwaitStart()
	b.AwaitStart()
	a.Release()
	b.Fail(errors.New("changed while held")).Release()
	results := run.Finish(nil)

	assert.True(t, rec.Overlapped("a", "b"))
	assert.True(t, rec.InOrder("a", "edit"))
	assert.Equal(t, "a", results[0].Text())
	assert.EqualError(t, results[1].Err, "changed while held")
}

func TestFakesPanicAndHeedOrIgnoreCancellation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := batchtest.NewScript(t)
		script.On("panics").Panic("boom")
		script.On("heeds").Hold()
		script.On("ignores").Hold().IgnoreCancel() // the end of the test releases it
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		results := batchtest.NewRecorder(t).Executor(script.Dispatch, nil).Run(ctx, []batch.Call{read("panics"), read("heeds"), read("ignores")})
		assert.EqualError(t, results[0].Err, "panic: boom")
		assert.Equal(t, context.DeadlineExceeded, results[1].Err)
		assert.Equal(t, batch.StatusAbandoned, results[2].Status)
	})
}

func TestFalseAssertionsFailAndPrintTheTimeline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		test := &spy{TB: t}
		script, rec := batchtest.NewScript(test), batchtest.NewRecorder(test)
		script.On("a").Takes(time.Second)
		script.On("b").Takes(time.Second)
		rec.Executor(script.Dispatch, nil).Run(t.Context(),
			[]batch.Call{read("a"), read("b"), batchtest.Call("last", "Deploy"), read("twice"), read("twice")})

		assert.False(t, rec.InOrder("a", "b"))
		assert.False(t, rec.InOrder("last", "a"))
		assert.False(t, rec.Overlapped("a", "b", "last"))
		assert.False(t, rec.Overlapped("a", "typo"))
		assert.False(t, rec.InOrder("a", "twice"))
		assert.False(t, rec.NotStarted("typo", "a"))
		script.On("typo").AwaitStart()
		assert.Len(t, test.failures, 7)
		assert.Contains(t, test.failures[2], `"a" ended before "last" began`)

		for _, cleanup := range test.cleanups {
			cleanup()
		}
		assert.Contains(t, test.log.String(), "Deploy")
	})
}

func TestRecordersDoNotShareLocks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		script := batchtest.NewScript(t)
		script.On("holder").Hold()
		go batchtest.NewRecorder(t).Executor(script.Dispatch, nil).Run(t.Context(), []batch.Call{batchtest.Call("holder", "Edit", "path", "a")})
		script.On("holder").AwaitStart()
		assert.NoError(t, batchtest.NewRecorder(t).Executor(script.Dispatch, nil).Run(t.Context(), []batch.Call{read("a")})[0].Err)
	})
}
