package etcd

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// The two trees in which all machines name their claims.
const (
	inside  = "in"  // relative to the workspace
	outside = "out" // by absolute name
)

// A mount is where this machine has the workspace, as a lock key.
type mount string

func newMount(root string, remote bool) (mount, error) {
	if remote {
		// No resolved path would be inside it.
		if !path.IsAbs(root) && !filepath.IsAbs(root) {
			return "", fmt.Errorf("%q must be absolute when RemoteRoot is set", root)
		}
		return mount(lockKey(root)), nil
	}
	root, err := preflight.ResolveRoot(root)
	if err != nil {
		return "", err
	}
	// With a mistyped root every path would be outside, and exclude no other mount's.
	if info, err := os.Stat(root); err != nil {
		return "", err
	} else if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", root)
	}
	return mount(lockKey(root)), nil
}

func lockKey(name string) string { return path.Clean("/" + preflight.Key(name)) }

// shared renames claims to what every machine calls them.
func (m mount) shared(claims []pathlock.Claim) []pathlock.Claim {
	root := pathlock.Claim{Path: string(m)}
	renamed := make([]pathlock.Claim, 0, len(claims))
	for _, c := range claims {
		// The executor has folded its paths already, and a resource's name is compared exactly.
		spelled := path.Clean("/" + c.Path)
		c.Path = lockKey(c.Path)
		if root.Covers(pathlock.Claim{Path: c.Path}) {
			renamed = append(renamed, pathlock.Claim{Path: path.Join(inside, strings.TrimPrefix(c.Path, root.Path)), Write: c.Write})
			continue
		}
		renamed = append(renamed, pathlock.Claim{Path: path.Join(outside, spelled), Write: c.Write})
		if c.Covers(root) {
			renamed = append(renamed, pathlock.Claim{Path: inside, Write: c.Write})
		}
	}
	return renamed
}
