package save

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
)

// ErrChanged is wrapped by the error of a save that would have undone somebody else's change.
var ErrChanged = errors.New("the file has changed")

// ErrDamaged is wrapped by the error of a save that failed and could not be undone.
var ErrDamaged = errors.New("the change could not be undone, so Read the files to see their state")

var errRaced = fmt.Errorf("%w during this call, so it was not written; Read it again", ErrChanged)

// An Error is a failure of one of several files.
type Error struct {
	Index int // among the targets or the changes
	Err   error
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// alone drops the index from the error of the only file.
func alone(err error) error {
	if one, ok := errors.AsType[*Error](err); ok {
		return one.Err
	}
	return err
}

// A Change creates, replaces or removes one file.
type Change struct {
	Target
	Old    *File // from [OpenAll]; nil creates the file
	Data   []byte
	Remove bool
	// MovedFrom is the file whose mode, owner and attributes this one takes.
	MovedFrom *File
}

// Create makes a file and its missing folders, or leaves no trace. It returns
// the file's state.
func Create(ctx context.Context, root *os.Root, name string, data []byte) (fs.FileInfo, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return commitOne(Change{Target: Target{root, name}, Data: data})
}

// Replace gives a file from [Open] new content, or leaves it as it was. It returns
// the new state. Afterwards the file is good only for Close.
func (f *File) Replace(data []byte) (fs.FileInfo, error) {
	return commitOne(Change{Target: f.target, Old: f, Data: data})
}

func commitOne(change Change) (fs.FileInfo, error) {
	infos, err := Commit([]Change{change})
	if err != nil {
		return nil, alone(err)
	}
	return infos[0], nil
}

// A step carries out a Change.
type step interface {
	// prepare does the slow part, where nobody sees it.
	prepare() error
	// commit makes the change and returns the file's state, or leaves no trace.
	commit() (fs.FileInfo, error)
	// undo takes back a commit.
	undo() error
	// close always comes last.
	close()
}

// Commit makes all of the changes or none, and returns the new state of each file
// that was not removed. Its error is an [*Error].
//
// All drafts are written before the first file changes. A process that is killed
// in the moment after that leaves some files old and some new, until [Recover].
func Commit(changes []Change) ([]fs.FileInfo, error) {
	steps, order := make([]step, len(changes)), make([]int, len(changes))
	for i, change := range changes {
		steps[i], order[i] = change.step(), i
		defer steps[i].close()
		if err := steps[i].prepare(); err != nil {
			return nil, &Error{i, err}
		}
	}
	if len(changes) > 1 {
		done := declare(changes, steps)
		defer done()
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(steps[a]), rank(steps[b])) })
	infos := make([]fs.FileInfo, len(changes))
	for done, i := range order {
		info, err := steps[i].commit()
		if err != nil {
			return nil, &Error{i, undoAll(steps, order[:done], err)}
		}
		infos[i] = info
	}
	return infos, nil
}

// undoAll takes back the steps that are done, and returns the error to report for cause.
func undoAll(steps []step, done []int, cause error) error {
	for _, i := range slices.Backward(done) {
		// The remaining steps stay, since one may hold the only copy of a moved file.
		if steps[i].undo() != nil {
			return damaged(cause)
		}
	}
	return cause
}

func damaged(cause error) error {
	return fmt.Errorf("%v, and %w", cause, ErrDamaged) //nolint:errorlint // wrapped, a system error would be reported alone
}

func (c Change) step() step {
	switch {
	case c.Remove:
		return &removal{Change: c}
	case c.Old == nil:
		return &creation{Change: c}
	}
	return &replacement{Change: c}
}

// rank orders the commits. A file that moves is created before it is removed, so
// that it is never missing. An overwrite may yet find the disk full, so it comes
// before the renames, which could not be undone without room.
func rank(s step) int {
	switch s := s.(type) {
	case *creation:
		return 0
	case *replacement:
		if s.draft == nil {
			return 1
		}
		return 2
	}
	return 3
}
