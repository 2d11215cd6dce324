package batch

import (
	"context"
	"path/filepath"

	"github.com/toolbatch/toolbatch/preflight"
)

// A knownFolder is where the folder of the latest path led. Resolving a path takes a
// system call for each of its elements, which is most of what a call costs, and calls that
// are prepared in a row tend to share their folder.
//
// Preparation forgets it whenever time has passed in which a link may have changed: after
// a barrier or a delegate, a wait, a hook, or a gap in the stream.
type knownFolder struct{ spelled, resolved string }

// resolve is [preflight.Resolve]. A nil knownFolder remembers nothing.
func (k *knownFolder) resolve(ctx context.Context, root, name string) (preflight.Path, error) {
	folder, base := filepath.Split(name)
	if k == nil || folder == "" || base == "" || base == "." || base == ".." {
		return preflight.Resolve(ctx, root, name)
	}
	if folder != k.spelled {
		path, err := preflight.Resolve(ctx, root, folder)
		if err != nil {
			return path, err
		}
		k.spelled, k.resolved = folder, path.Name
	}
	return preflight.Resolve(ctx, k.resolved, base)
}

func (k *knownFolder) forget() { *k = knownFolder{} }
