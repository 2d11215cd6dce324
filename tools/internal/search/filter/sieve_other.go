//go:build !amd64 || purego

package filter

var canSift = false

func nextBlock(*[taps]halves, *[taps]int, []byte, int, *[blockLen]byte) (start int, places uint32) {
	panic("filter: no vector instructions")
}
