//go:build !linux

package search

import "os"

func opener(root *os.Root) func(top *os.File, dir string) (folder, error) {
	return func(_ *os.File, dir string) (folder, error) { return openRootFolder(root, dir) }
}
