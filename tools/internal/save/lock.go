package save

import (
	"context"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"github.com/toolbatch/toolbatch/internal/regular"
)

const (
	// maxLockWait ends the wait for a holder that was stopped, say by Ctrl-Z.
	maxLockWait = 30 * time.Second
	// briefWait bounds the waits after which we go on regardless.
	briefWait = time.Second
)

var (
	errBusy     = errors.New("another process, which may be stopped, keeps it locked; try again later")
	errSameFile = errors.New("it is the same file as another that is named here; use one name for it")
)

type lockMode bool

const (
	shared    lockMode = false
	exclusive lockMode = true
)

// Open opens and locks a regular file, for [File.Replace].
func Open(ctx context.Context, root *os.Root, name string) (*File, error) {
	files, err := OpenAll(ctx, []Target{{root, name}})
	if err != nil {
		return nil, alone(err)
	}
	if files[0] == nil {
		return nil, fs.ErrNotExist
	}
	return files[0], nil
}

// OpenAll opens and locks distinct files, for [Commit]. A file that does not
// exist is nil. An error that concerns one of them is an [*Error].
//
// It holds no lock while it waits for another, so two callers cannot deadlock.
func OpenAll(ctx context.Context, targets []Target) ([]*File, error) {
	var files []*File
	err := poll(ctx, maxLockWait, func() (err error) {
		files, err = tryOpenAll(targets)
		return err
	})
	return files, err
}

func tryOpenAll(targets []Target) ([]*File, error) {
	files := make([]*File, len(targets))
	held := make(map[identity]bool)
	for i, target := range targets {
		// Opening for writing asks the system for permission, which a rename would not.
		f, err := open(target, os.O_RDWR)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			files[i] = f
			err = f.claim(held)
		}
		if err != nil {
			CloseAll(files)
			return nil, &Error{i, err}
		}
	}
	for _, f := range files {
		if f != nil {
			f.exposed = true
		}
	}
	return files, nil
}

// claim locks the file, adds it to held, and undoes a save of it that was killed.
func (f *File) claim(held map[identity]bool) error {
	if held[f.id] {
		return errSameFile
	}
	held[f.id] = true
	if err := f.tryLock(exclusive); err != nil {
		return err
	}
	return f.recover()
}

// tryLock locks the file and brings Info up to date, or returns errBusy.
func (f *File) tryLock(mode lockMode) error {
	// On a file system without locks, the check before the rename is all that there is.
	if err := lock(f.File, mode); errors.Is(err, errBusy) {
		return err
	}
	f.locked = true
	// The last holder may have put a new file in the place of the one that we opened.
	// The look by the full path is quicker, and right if it finds this very file.
	now, err := os.Lstat(f.target.path())
	if err != nil || !os.SameFile(f.Info, now) {
		now, err = f.target.Root.Lstat(f.target.Name)
	}
	if errors.Is(err, fs.ErrNotExist) || err == nil && !os.SameFile(f.Info, now) {
		return errBusy
	}
	if err != nil {
		return err
	}
	f.Info = now
	_, f.links, err = identify(f.File, now)
	return err
}

// poll calls try for as long as it returns errBusy, up to limit. A wait inside
// the system call could not be cancelled.
func poll(ctx context.Context, limit time.Duration, try func() error) error {
	start := time.Now()
	for ctx.Err() == nil {
		err := try()
		if !errors.Is(err, errBusy) {
			return err
		}
		waited := time.Since(start)
		if waited >= limit {
			return err
		}
		// The pause is random, so that two who each want several files fall out of step.
		pause := min(100*time.Microsecond+waited/16, 10*time.Millisecond)
		time.Sleep(pause/2 + rand.N(pause))
	}
	return ctx.Err()
}

// closeEveryCopy closes a locked file that is open for writing, and waits until
// it can be run.
//
// A child that another goroutine started meanwhile holds a copy of the descriptor
// until it executes its program, and until then running the file fails with "text
// file busy". The lock lasts as long as any copy, so getting it again shows that
// all are gone.
func closeEveryCopy(f *os.File, target Target) error {
	err := f.Close()
	if runtime.GOOS == "windows" {
		return err
	}
	if probe, _, err := regular.OpenListed(target.Root, target.Name, os.O_RDONLY); err == nil {
		_ = poll(context.Background(), briefWait, func() error { return lock(probe, shared) })
		unlock(probe)
		probe.Close()
	}
	return err
}
