package search

import (
	"io"
	"os"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// A folder is an open folder inside the root. None of its methods leaves the
// root or waits for a pipe, whatever happens to the tree meanwhile.
type folder interface {
	// list appends the regular files and the folders, and may use scratch.
	list(entries []entry, scratch []byte) ([]entry, error)
	// open opens a regular file. It must be closed before the next is opened.
	open(name string) (io.ReadCloser, error)
	close()
}

type entry struct {
	name  string
	isDir bool
}

// A rootFolder is the folder that works on every system.
type rootFolder struct{ root *os.Root }

func openRootFolder(root *os.Root, dir string) (folder, error) {
	// The dot makes dir a step on the way, which is refused, not waited for, if it is a pipe.
	sub, err := root.OpenRoot(dir + ".")
	if err != nil {
		return nil, err
	}
	return rootFolder{sub}, nil
}

func (f rootFolder) list(entries []entry, _ []byte) ([]entry, error) {
	dir, err := f.root.Open(".")
	if err != nil {
		return entries, err
	}
	defer dir.Close()
	found, err := dir.ReadDir(-1)
	for _, e := range found {
		if e.IsDir() || regular.Is(e.Type()) {
			entries = append(entries, entry{e.Name(), e.IsDir()})
		}
	}
	return entries, err
}

func (f rootFolder) open(name string) (io.ReadCloser, error) {
	file, _, err := regular.OpenListed(f.root, name, os.O_RDONLY)
	return file, err
}

func (f rootFolder) close() { f.root.Close() }
