package workspace

import "io/fs"

// A file's identity is not in what Stat returns here, so hard links count as separate files.
type inode struct{}

func statLinked(string) (file linkedFile, linked bool) { return linkedFile{}, false }

// FileID returns "". Resolving a path already gives the letter case that is stored.
func FileID(fs.FileInfo) string { return "" }
