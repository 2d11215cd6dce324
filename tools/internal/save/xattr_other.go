//go:build unix && !linux && !darwin

package save

import "os"

func copyAttributes(_, _ *os.File) error { return nil }
