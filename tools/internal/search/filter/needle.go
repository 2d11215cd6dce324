package filter

import (
	"iter"
	"math/bits"
	"slices"
)

// A byteSet holds the bytes that may stand at one position.
type byteSet [4]uint64

func setOf(members ...byte) (s byteSet) {
	for _, c := range members {
		s.add(c)
	}
	return s
}

func (s *byteSet) add(c byte)      { s[c/64] |= 1 << (c % 64) }
func (s *byteSet) has(c byte) bool { return s[c/64]&(1<<(c%64)) != 0 }

func (s *byteSet) within(t *byteSet) bool {
	return s[0]&^t[0]|s[1]&^t[1]|s[2]&^t[2]|s[3]&^t[3] == 0
}

func (s *byteSet) addAll(t *byteSet) {
	*s = byteSet{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

func (s *byteSet) complement() byteSet { return byteSet{^s[0], ^s[1], ^s[2], ^s[3]} }

func (s *byteSet) members() iter.Seq[byte] {
	return func(yield func(byte) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(byte(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// chance estimates how often a byte of source code is in the set.
func (s *byteSet) chance() (sum float64) {
	for c := range s.members() {
		sum += frequency(c)
	}
	return min(sum, 1)
}

var (
	lineStart = setOf('\n')
	lineEnd   = setOf('\n', '\r')
	highBytes = byteSet{2: ^uint64(0), 3: ^uint64(0)}
	allBytes  = new(byteSet).complement()
	wordBytes = setOf([]byte("0123456789_abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")...)
)

// A needle is a literal that may allow several bytes at each position.
type needle struct {
	sets   []byteSet
	chance float64 // of occurring at a given place
}

func needleOf(sets ...byteSet) needle {
	n := needle{sets, 1}
	for i := range sets {
		n.chance *= sets[i].chance()
	}
	return n
}

// setAt returns what n allows at a position, which outside it is any byte.
func (n *needle) setAt(i int) *byteSet {
	if i < 0 || i >= len(n.sets) {
		return &allBytes
	}
	return &n.sets[i]
}

// firstOwn returns the first position of n that cannot be in the line before the match.
func (n *needle) firstOwn(lines bool) int {
	if lines && len(n.sets) > 1 && n.sets[0].has('\n') {
		return 1
	}
	return 0
}

// at reports whether n stands at text[start:]. A newline is taken to precede text.
func (n *needle) at(text []byte, start int) bool {
	sets := n.sets
	if start == -1 && sets[0].has('\n') {
		sets, start = sets[1:], 0
	}
	if start < 0 || start+len(sets) > len(text) {
		return false
	}
	for i, c := range text[start : start+len(sets)] {
		if !sets[i].has(c) {
			return false
		}
	}
	return true
}

// implies reports whether other occurs wherever n does.
func (n *needle) implies(other *needle) bool {
starts:
	for start := 0; start+len(other.sets) <= len(n.sets); start++ {
		for i := range other.sets {
			if !n.sets[start+i].within(&other.sets[i]) {
				continue starts
			}
		}
		return true
	}
	return false
}

// A choice is satisfied by any one of its needles.
type choice []needle

// anything holds the empty needle, and so rules nothing out.
var anything = choice{{chance: 1}}

const (
	maxNeedleLen = 64
	maxProduct   = 16  // needles made by multiplying two choices
	maxChoice    = 256 // needles in any choice
)

// join returns each needle of a followed by each of b, unless that is too much.
func join(a, b choice) (joined choice, ok bool) {
	if len(a) > 1 && len(b) > 1 && len(a)*len(b) > maxProduct {
		return nil, false
	}
	for _, x := range a {
		for _, y := range b {
			if len(x.sets)+len(y.sets) > maxNeedleLen {
				return nil, false
			}
			joined = append(joined, needle{slices.Concat(x.sets, y.sets), x.chance * y.chance})
		}
	}
	return joined, true
}

// either returns the needles of both choices, unless that is too much.
func either(a, b choice) (choice, bool) {
	if len(a)+len(b) > maxChoice {
		return anything, false
	}
	return slices.Concat(a, b), true
}

// minimal drops the needles that contain another one.
func (c choice) minimal() (kept choice) {
	for _, n := range c {
		if slices.ContainsFunc(kept, func(k needle) bool { return n.implies(&k) }) {
			continue
		}
		kept = append(slices.DeleteFunc(kept, func(k needle) bool { return k.implies(&n) }), n)
	}
	return kept
}

func (c choice) chance() (sum float64) {
	for _, n := range c {
		sum += n.chance
	}
	return sum
}

// frequency estimates the share of source code that c makes up. Only speed depends on it.
func frequency(c byte) float64 {
	const perNonASCIIByte = 3
	if int(c) >= len(perTenThousand) {
		return perNonASCIIByte / 1e4
	}
	return float64(perTenThousand[c]) / 1e4
}

// Counted over equal parts of Go, C, Python, JavaScript and Markdown.
var perTenThousand = [128]uint16{
	1, 1, 1, 1, 1, 1, 1, 1, 1, 153, 301, 1, 1, 1, 1, 1,
	1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1,
	1674, 9, 62, 33, 2, 5, 8, 31, 90, 90, 68, 5, 89, 43, 150, 117,
	49, 33, 29, 16, 14, 9, 14, 6, 11, 6, 58, 24, 9, 60, 8, 3,
	4, 74, 24, 58, 37, 69, 31, 20, 20, 60, 4, 11, 37, 30, 46, 40,
	45, 9, 52, 63, 69, 24, 12, 12, 8, 7, 2, 18, 6, 18, 1, 164,
	26, 348, 69, 221, 215, 728, 167, 118, 145, 368, 8, 50, 251, 120, 384, 395,
	168, 14, 419, 397, 523, 178, 60, 59, 41, 67, 7, 37, 7, 37, 1, 1,
}
