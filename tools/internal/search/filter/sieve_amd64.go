//go:build !purego

package filter

import "golang.org/x/sys/cpu"

var canSift = cpu.X86.HasAVX2

// nextBlock returns where the first block of text with a place that gets through
// starts, or else the last block that starts at or before limit. Places has a bit
// for each such place, and groups receives the groups that each place fits.
// Text must go on for blockLen+maxSpan bytes after limit.
//
//go:noescape
func nextBlock(tables *[taps]halves, offsets *[taps]int, text []byte, limit int, groups *[blockLen]byte) (start int, places uint32)
