package workspace

import (
	"context"

	"github.com/toolbatch/toolbatch/tools/internal/save"
)

// Roots returns the resolved paths of all roots. With Writable, it makes w a [save.Folders].
func (w *Workspace) Roots() []string {
	others, _ := w.Others()
	return append(others, w.Dir())
}

// Writable returns the target for a resolved path, if it still leads there and may be written.
func (w *Workspace) Writable(path string) (save.Target, bool) {
	if r, _, _ := w.find(path); r == nil {
		return save.Target{}, false
	}
	place, err := w.Resolve(context.Background(), path, true)
	return save.Target{Root: place.Root, Name: place.Name}, err == nil && place.Path == path
}
