package batch

import (
	"net/url"
	"path"

	"github.com/toolbatch/toolbatch/internal/paths"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

// roots holds the lock keys of Options.Root and then of Options.Roots.
type roots []string

func newRoots(o *Options) roots {
	var keys roots
	for _, dir := range append([]string{o.Root}, o.Roots...) {
		keys = append(keys, path.Clean(preflight.Key(dir)))
	}
	return keys
}

// fromFirst returns key relative to Options.Root. A folder above that counts as the root itself.
func (rs roots) fromFirst(key string) (name string, inside bool) {
	if _, above := paths.Below(key, rs[0]); above {
		return ".", true
	}
	return paths.Below(rs[0], key)
}

// claims returns the locks that a call's paths and resources stand for.
func (rs roots) claims(f *footprint) []pathlock.Claim {
	claims := make([]pathlock.Claim, 0, len(f.targets)+len(f.Resources))
	for _, t := range f.targets {
		claims = rs.appendPath(claims, t)
		if t.write && t.HardLinked {
			claims = rs.appendAll(claims, true) // its other names may be anywhere
		}
	}
	for _, name := range f.Resources {
		// Path keys are in lower case, so none can equal this one.
		claims = append(claims, pathlock.Claim{Path: "/Resource:" + url.PathEscape(name), Write: f.Kind == KindWrite})
	}
	return claims
}

// appendPath claims the path of t. For a folder above the roots it claims only
// those roots, since one tenant must not stall its neighbours.
func (rs roots) appendPath(claims []pathlock.Claim, t target) []pathlock.Claim {
	before := len(claims)
	for _, root := range rs {
		if _, inside := paths.Below(root, t.key); inside {
			claims = claims[:before]
			break
		}
		if _, above := paths.Below(t.key, root); above {
			claims = append(claims, pathlock.Claim{Path: root, Write: t.write})
		}
	}
	if len(claims) == before {
		claims = append(claims, pathlock.Claim{Path: t.key, Write: t.write})
	}
	return claims
}

func (rs roots) appendAll(claims []pathlock.Claim, write bool) []pathlock.Claim {
	for _, root := range rs {
		claims = append(claims, pathlock.Claim{Path: root, Write: write})
	}
	return claims
}
