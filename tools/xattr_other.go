//go:build unix && !linux && !darwin

package tools

import "os"

func copyAttributes(_, _ *os.File) error { return nil }
