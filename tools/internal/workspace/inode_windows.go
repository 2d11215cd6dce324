package workspace

import (
	"io/fs"
	"time"
)

// A file's identity is not in what Stat returns here, so hard links count as separate files.
type inode struct{}

func linkedInode(string) (file inode, changed time.Time, linked bool) {
	return inode{}, time.Time{}, false
}

// FileID returns "". Resolving a path already gives the letter case that is stored.
func FileID(fs.FileInfo) string { return "" }
