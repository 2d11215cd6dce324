//go:build !linux || android

package regular

import "os"

func openByPath(*os.Root, string, int) *os.File { return nil }
