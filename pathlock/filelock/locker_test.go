package filelock

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/pathlock/locktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func open(t testing.TB, parent string) *Locker {
	l, err := Open(parent)
	require.NoError(t, err)
	t.Cleanup(func() { l.Close() })
	return l
}

func write(path string) pathlock.Claim { return pathlock.Claim{Path: path, Write: true} }

func try(l *Locker, path string, wait time.Duration) (pathlock.Lease, error) {
	ctx, cancel := context.WithTimeout(context.Background(), wait)
	defer cancel()
	return l.Acquire(ctx, write(path))
}

func hold(t testing.TB, l *Locker, path string) pathlock.Lease {
	t.Helper()
	held, err := try(l, path, 10*time.Second)
	require.NoError(t, err)
	return held
}

func requireTaken(t *testing.T, l *Locker, path string) {
	t.Helper()
	_, err := try(l, path, 50*time.Millisecond)
	require.ErrorIs(t, err, context.DeadlineExceeded)
}

// queue starts a request, and returns once it waits.
func queue(t *testing.T, l *Locker, path string) <-chan error {
	result := make(chan error, 1)
	go func() {
		_, err := try(l, path, time.Minute)
		result <- err
	}()
	require.Eventually(t, func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.waiting > 0
	}, 10*time.Second, time.Millisecond)
	return result
}

func requireLost(t *testing.T, held pathlock.Lease) {
	t.Helper()
	select {
	case <-held.Lost():
	case <-time.After(10 * time.Second):
		require.Fail(t, "the lease was not reported lost")
	}
}

func TestConforms(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, locktest.TestLocker(open(t, dir), open(t, dir)))
}

func TestProcessesLoseNoEditWhileAHolderIsKilled(t *testing.T) {
	locktest.TestProcesses(t, time.Second, t.TempDir, func(dir string) pathlock.Locker { return open(t, dir) })
}

func TestFolderStaysSmallAndCompactionKeepsTheLine(t *testing.T) {
	dir := t.TempDir()
	busy, idle, waiter := open(t, dir), open(t, dir), open(t, dir)
	gone := hold(t, busy, "gone")
	held := hold(t, busy, "held")
	hold(t, idle, "idle").Release()
	first := queue(t, waiter, "held")
	second := queue(t, busy, "held")
	gone.Release()
	for i := range 3000 {
		hold(t, busy, fmt.Sprint("/ws/", i)).Release()
	}
	info, err := os.Stat(filepath.Join(busy.dir, journalName))
	require.NoError(t, err)
	assert.Less(t, info.Size(), int64(2*compactAbove))

	hold(t, idle, "gone")
	newcomer := open(t, dir)
	requireTaken(t, newcomer, "held")
	held.Release()
	require.NoError(t, <-first)
	requireTaken(t, newcomer, "held")
	assert.Empty(t, second)
	waiter.Close()
	require.NoError(t, <-second)
}

func TestFilesOfTheDeadAreRemoved(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	for i := range 20 {
		require.NoError(t, os.WriteFile(filepath.Join(l.dir, fmt.Sprint(ownerPrefix, i)), nil, 0o600))
	}
	open(t, dir).Close()
	l.Close()
	left, err := filepath.Glob(filepath.Join(l.dir, "*"))
	require.NoError(t, err)
	assert.Equal(t, []string{filepath.Join(l.dir, journalName)}, left)
}

func TestCloseFailsWaitersAndLosesOnlyHeldLeases(t *testing.T) {
	dir := t.TempDir()
	l := open(t, dir)
	released, held := hold(t, l, "b"), hold(t, l, "a")
	released.Release()
	waiter := queue(t, l, "a")
	require.NoError(t, l.Close())
	require.ErrorIs(t, <-waiter, fs.ErrClosed)
	requireLost(t, held)
	held.Release()
	requireKept(t, released)
	hold(t, open(t, dir), "a")
}

func TestHalfWrittenRecordIsIgnored(t *testing.T) {
	dir := t.TempDir()
	l, other := open(t, dir), open(t, dir)
	held := hold(t, l, "a")
	file, err := os.OpenFile(filepath.Join(l.dir, journalName), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	_, err = file.WriteString(`{"ID":{"Own`)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	requireTaken(t, other, "a")
	held.Release()
	hold(t, other, "a")
}

func TestRemovedOrDamagedFilesLoseLeasesAndTheLockerRecovers(t *testing.T) {
	for name, harm := range map[string]func(dir string) error{
		"folder removed":  os.RemoveAll,
		"journal removed": func(dir string) error { return os.Remove(filepath.Join(dir, journalName)) },
		"journal emptied": func(dir string) error { return os.Truncate(filepath.Join(dir, journalName), 0) },
		"journal cut":     func(dir string) error { return os.Truncate(filepath.Join(dir, journalName), 20) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l, other := open(t, dir), open(t, dir)
			held := hold(t, l, "a")
			require.NoError(t, harm(l.dir))
			next := hold(t, other, "a")
			requireLost(t, held)
			held.Release()
			requireTaken(t, l, "a")
			next.Release()
			hold(t, l, "a")
		})
	}
}

func TestOthersFinishACompactionThatWasLeftHalfDone(t *testing.T) {
	for name, content := range map[string][]byte{"file is empty": {}, "file is half written": []byte(`{"Cla`), "file is gone": nil} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			l, other := open(t, dir), open(t, dir)
			held := hold(t, l, "a")
			if content != nil {
				require.NoError(t, os.WriteFile(filepath.Join(l.dir, nextPrefix+"x"), content, 0o600))
			}
			l.mu.Lock() // the holder is stopped
			err := l.session.journal.append(record{Next: nextPrefix + "x"}.appendTo(nil))
			_, errFree := try(other, "b", 10*time.Second)
			_, errTaken := try(open(t, dir), "a", 50*time.Millisecond)
			l.mu.Unlock()
			require.NoError(t, err)
			require.NoError(t, errFree)
			require.ErrorIs(t, errTaken, context.DeadlineExceeded)

			requireTaken(t, l, "b")
			requireKept(t, held)
			held.Release()
			hold(t, other, "a")
		})
	}
}

func requireKept(t *testing.T, held pathlock.Lease) {
	t.Helper()
	select {
	case <-held.Lost():
		require.Fail(t, "the lease was reported lost")
	default:
	}
}

func TestMissingParentIsAnError(t *testing.T) {
	_, err := Open(filepath.Join(t.TempDir(), "missing"))
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func FuzzAnyJournalIsSurvived(f *testing.F) {
	f.Add([]byte(`{"Next":"next-gone"}`+"\n"), true)
	f.Add([]byte(`{"Claims":[{"Path":"/","Write":true}],"ID":{"Owner":"journal-v2"}}`), false)
	f.Add([]byte("not a journal"), false)
	f.Add(make([]byte, 100), true)
	f.Fuzz(func(t *testing.T, content []byte, inUse bool) {
		dir := t.TempDir()
		l := open(t, dir)
		if inUse {
			hold(t, l, "b").Release()
		}
		require.NoError(t, os.WriteFile(filepath.Join(l.dir, journalName), content, 0o600))
		hold(t, l, "a").Release()
	})
}
