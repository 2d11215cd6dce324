package textedit

import "math/bits"

// mostAlike finds the part of text that is most like want, and the offset in it
// of the first difference. It reports false if they have too little in common.
//
// It slides a window of want's length over the text, and counts the short runs of
// bytes, or grams, that the two share. A typo spoils only the grams that cover
// it. Unlike an edit distance this takes linear time.
func mostAlike(text, want []byte) (like span, focus int, ok bool) {
	// In a long text all short grams occur, so they would tell nothing.
	size := min(max(bits.Len(uint(len(want)))-2, 2), 8)
	window := len(want) - size + 1
	if window < 4 || len(text) < size {
		return span{}, 0, false
	}
	tableBits := min(bits.Len(uint(len(want)))+8, 22)
	gram := func(at []byte) uint64 {
		var packed uint64
		for _, b := range at[:size] {
			packed = packed<<8 | uint64(b)
		}
		return packed * 0x9E3779B97F4A7C15 >> (64 - tableBits)
	}
	wanted := make([]int32, 1<<tableBits)
	for i := range window {
		wanted[gram(want[i:])]++
	}

	inWindow := make([]int32, len(wanted))
	shared, best, last := 0, 0, 0
	for i := range len(text) - size + 1 {
		if i >= window {
			leaving := gram(text[i-window:])
			if inWindow[leaving] <= wanted[leaving] {
				shared--
			}
			inWindow[leaving]--
		}
		entering := gram(text[i:])
		inWindow[entering]++
		if inWindow[entering] <= wanted[entering] {
			shared++
		}
		if shared > best {
			best, last = shared, i
		}
	}
	if 2*best < window {
		return span{}, 0, false
	}

	first := max(last-window+1, 0)
	for wanted[gram(text[first:])] == 0 {
		first++
	}
	// If all grams in between are wanted, the difference is at an end.
	focus = first
	for i := last; i > first; i-- {
		if wanted[gram(text[i:])] == 0 {
			focus = i + size - 1
		}
	}
	if focus == first && gram(text[first:]) == gram(want) {
		focus = last + size - 1
	}
	return span{first, last + size}, focus, true
}
