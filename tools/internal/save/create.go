package save

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// ErrChanged is wrapped by the error of a save that would have undone somebody else's change.
var ErrChanged = errors.New("the file has changed")

var errRaced = fmt.Errorf("%w during this call, so it was not written; Read it again", ErrChanged)

// folderLocks hides, by root, the folders that a failing Write may yet remove.
// The calls' own locks cannot: two new files in one new folder do not conflict.
var folderLocks pathlock.PathMutex

// A draft is new content under a temporary name.
type draft struct {
	*os.File
	dir  *os.Root
	name string
}

func newDraft(dir *os.Root, perm fs.FileMode) (*draft, error) {
	// The file's own name is left out, as it may be as long as a name can be.
	name := tempPrefix + rand.Text() + tempSuffix
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	return &draft{f, dir, name}, err
}

// seal closes the draft, and returns an error if it must not be published.
func (d *draft) seal(ctx context.Context) (fs.FileInfo, error) {
	info, err := d.Stat()
	if err := errors.Join(err, d.Close()); err != nil {
		return nil, err
	}
	return info, ctx.Err()
}

func (d *draft) publish(name string) error {
	err := d.dir.Rename(d.name, name)
	if err == nil {
		d.name = ""
	}
	return err
}

// discard removes the draft unless it was published.
func (d *draft) discard() {
	if d.name != "" {
		d.Close()
		_ = d.dir.Remove(d.name)
		d.name = ""
	}
}

// openFolder never waits: with the final dot, a pipe fails to open.
func openFolder(root *os.Root, name string) (*os.Root, error) {
	return root.OpenRoot(name + string(filepath.Separator) + ".")
}

// Create makes a file and its missing folders, or leaves no trace. The
// content is written first, so that a full disk finds no folder made yet.
func Create(ctx context.Context, root *os.Root, name string, data []byte) (fs.FileInfo, error) {
	key := preflight.Key(root.Name())
	unlock, err := folderLocks.RLock(ctx, key)
	if err != nil {
		return nil, err
	}
	dir, rest, err := nearestFolder(root, name)
	unlock()
	if err != nil {
		return nil, err
	}
	defer dir.Close()

	d, err := newDraft(dir, 0o666)
	if err != nil {
		return nil, err
	}
	defer d.discard()
	if _, err := d.Write(data); err != nil {
		return nil, err
	}
	info, err := d.seal(ctx)
	if err != nil {
		return nil, err
	}
	if filepath.Dir(rest) != "." {
		if unlock, err = folderLocks.Lock(ctx, key); err != nil {
			return nil, err
		}
		defer unlock()
	}
	return info, d.publishNew(rest)
}

// nearestFolder opens the deepest existing folder of name, and returns name as seen from there.
func nearestFolder(root *os.Root, name string) (dir *os.Root, rest string, err error) {
	for at := filepath.Dir(name); ; at = filepath.Dir(at) {
		dir, err = openFolder(root, at)
		if at == "." {
			return dir, name, err
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return dir, name[len(at)+1:], err
		}
	}
}

// publishNew makes the folders of name and moves the draft there.
func (d *draft) publishNew(name string) (err error) {
	var made []string
	defer func() {
		if err != nil {
			for _, folder := range slices.Backward(made) {
				_ = d.dir.Remove(folder)
			}
		}
	}()
	elements, folder := strings.Split(name, string(filepath.Separator)), ""
	for _, element := range elements[:len(elements)-1] {
		folder = filepath.Join(folder, element)
		if err := d.dir.Mkdir(folder, 0o777); err == nil {
			made = append(made, folder)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	if _, err := d.dir.Lstat(name); err == nil {
		return errRaced
	}
	return d.publish(name)
}
