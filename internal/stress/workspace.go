package main

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
)

const (
	folders        = 64
	filesInAFolder = 4
	files          = folders * filesInAFolder
)

var errTorn = errors.New("torn read")

// A workspace is a folder of counter files. Each holds its number twice and is
// written in place, one half at a time, so only locks can keep it whole.
// Resources are kept in a second one, outside every agent's root.
type workspace struct {
	root  string
	edits [files]atomic.Uint64 // what each counter should be
}

func folderName(file int) string { return fmt.Sprint("d", file/filesInAFolder) }

func fileName(file int) string { return fmt.Sprint(folderName(file), "/f", file) }

func newWorkspace(root string) (*workspace, error) {
	w := &workspace{root: root}
	for file := range files {
		if err := os.MkdirAll(filepath.Dir(w.path(file)), 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(w.path(file), make([]byte, 16), 0o644); err != nil {
			return nil, err
		}
	}
	return w, os.Symlink(".", filepath.Join(root, "alias"))
}

func (w *workspace) path(file int) string { return filepath.Join(w.root, fileName(file)) }

func (w *workspace) read(file int) (uint64, error) {
	data, err := os.ReadFile(w.path(file))
	if err != nil {
		return 0, err
	}
	first, second := binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])
	if first != second {
		return 0, fmt.Errorf("%w of %s: %d and %d", errTorn, fileName(file), first, second)
	}
	return first, nil
}

// increment writes the number after count, and returns it. It calls pause between the halves.
func (w *workspace) increment(file int, count uint64, pause func()) (uint64, error) {
	f, err := os.OpenFile(w.path(file), os.O_WRONLY, 0)
	if err != nil {
		return 0, err
	}
	half := binary.BigEndian.AppendUint64(nil, count+1)
	_, first := f.Write(half)
	pause()
	_, second := f.Write(half)
	w.edits[file].Add(1)
	return count + 1, errors.Join(first, second, f.Close())
}

func (w *workspace) verify() error {
	for file := range files {
		count, err := w.read(file)
		if err != nil {
			return err
		}
		if want := w.edits[file].Load(); count != want {
			return fmt.Errorf("lost edit: %s was edited %d times and holds %d", fileName(file), want, count)
		}
	}
	return nil
}
