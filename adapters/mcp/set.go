package mcpbatch

import "github.com/toolbatch/toolbatch/tools/toolset"

// A Source is a group of tools. A [Set] is one, and so is the Set of package tools.
type Source = toolset.Source

// A Set is the tools of a server, or of several sources.
type Set = toolset.Set

// Join is [toolset.Join]. [Options].Prefix sets apart two servers' tools of one name.
func Join(sources ...Source) (*Set, error) { return toolset.Join(sources...) }
