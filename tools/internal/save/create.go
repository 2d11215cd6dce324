package save

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A creation makes a file and its missing folders. The content is written first,
// so that a full disk finds no folder made yet.
type creation struct {
	Change
	dir   *os.Root // the deepest folder that existed
	rest  string   // the name as seen from dir
	draft *draft
	made  []string // the new folders, as seen from dir
}

func (c *creation) prepare() error { return c.writeDraft(false) }

func (c *creation) writeDraft(named bool) (err error) {
	c.dir, c.rest, err = nearestFolder(c.Root, c.Name)
	if err != nil {
		return err
	}
	if c.MovedFrom == nil {
		c.draft, err = newDraft(c.dir, 0o666, c.Data, named)
		return err
	}
	c.draft, err = newDraft(c.dir, 0o600, c.Data, named)
	if err != nil {
		return err
	}
	// As with mv between volumes, an owner that cannot be kept does not stop a move.
	if copyMetadata(c.draft.File, c.MovedFrom) != nil {
		_ = c.draft.Chmod(c.MovedFrom.Info.Mode().Perm())
	}
	return flush(c.draft.File) // the other copy is about to go
}

func (c *creation) commit() (fs.FileInfo, error) {
	err := c.publish()
	if err != nil && !errors.Is(err, errRaced) {
		// Another save may have failed and taken back a folder that we found, or
		// the system may refuse to name an unnamed draft.
		c.close()
		*c = creation{Change: c.Change}
		err = c.writeDraft(true)
		if err == nil {
			err = c.publish()
		}
	}
	if err != nil {
		return nil, err
	}
	info, err := c.draft.Stat()
	if err != nil {
		return nil, errors.Join(err, c.undo())
	}
	return info, nil
}

func (c *creation) publish() error {
	err := c.makeFolders()
	if err == nil {
		err = c.draft.publishNew(c.rest)
	}
	if err != nil {
		c.removeFolders()
	}
	if errors.Is(err, fs.ErrExist) {
		return errRaced
	}
	return err
}

func (c *creation) makeFolders() error {
	elements, folder := strings.Split(c.rest, string(filepath.Separator)), ""
	for _, element := range elements[:len(elements)-1] {
		folder = filepath.Join(folder, element)
		if err := c.dir.Mkdir(folder, 0o777); err == nil {
			c.made = append(c.made, folder)
		} else if !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// removeFolders leaves those in which somebody else has put a file.
func (c *creation) removeFolders() {
	for _, folder := range slices.Backward(c.made) {
		_ = c.dir.Remove(folder)
	}
}

func (c *creation) undo() error {
	defer c.removeFolders()
	return c.dir.Remove(c.rest)
}

func (c *creation) close() {
	c.draft.close()
	if c.dir != nil {
		c.dir.Close()
	}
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
