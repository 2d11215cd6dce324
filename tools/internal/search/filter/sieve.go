package filter

import (
	"math"
	"math/bits"
)

// A sieve tests a block of places at once, with the processor's vector instructions.
//
// For each place it looks at four bytes. A byte is looked up by its two halves,
// since a vector holds a table of only 16 entries, and an entry has a bit for
// each group of needles that allows that half there.
type sieve struct {
	tables  [taps]halves
	offsets [taps]int  // of the four bytes from the place, in rising order
	groups  [8][]place // the needles of each bit, and where in them the place is
}

// halves are the tables for one byte.
type halves struct{ low, high [16]byte }

const (
	taps      = 4
	blockLen  = 32
	maxSpan   = 16   // from the first tap to the last
	sieveCost = 0.15 // for each byte of text, apart from misses
)

// newSieve returns a sieve for the needles, and its cost for each byte of text.
func newSieve(needles choice, lines bool) (*sieve, float64) {
	// Bytes that lie apart say more than neighbours, which often come together.
	span := maxSpan
	for _, n := range needles {
		span = min(span, max(len(n.sets)-n.firstOwn(lines), taps))
	}
	s := new(sieve)
	for tap := range taps {
		s.offsets[tap] = tap * (span - 1) / (taps - 1)
	}
	for i, n := range needles {
		group, start := i*len(s.groups)/len(needles), s.bestPlace(n, n.firstOwn(lines))
		s.groups[group] = append(s.groups[group], place{i, start})
		for tap, offset := range s.offsets {
			for c := range n.setAt(start + offset).members() {
				s.tables[tap].low[c%16] |= 1 << group
				s.tables[tap].high[c/16] |= 1 << group
			}
		}
	}
	return s, sieveCost + missCost*s.chance()
}

// bestPlace returns the position in n, from first on, at which the taps rule out the most.
func (s *sieve) bestPlace(n needle, first int) int {
	best, least := first, math.Inf(1)
	for start := first; start < len(n.sets); start++ {
		chance := 1.0
		for _, offset := range s.offsets {
			chance *= n.setAt(start + offset).chance()
		}
		if chance < least {
			best, least = start, chance
		}
	}
	return best
}

// chance estimates how often a place gets through.
func (s *sieve) chance() (sum float64) {
	for group := range s.groups {
		chance := 1.0
		for _, table := range s.tables {
			var passes byteSet
			for c := range allBytes.members() {
				if table.low[c%16]&table.high[c/16]&(1<<group) != 0 {
					passes.add(c)
				}
			}
			chance *= passes.chance()
		}
		sum += chance
	}
	return sum
}

// sift is a sweep that looks only at the places that get through the sieve.
func (f *finder) sift(text []byte, from int) int {
	const reach = blockLen + maxSpan
	var groups [blockLen]byte
	for ; from < len(text); from += blockLen {
		rest := text[from:]
		if len(rest) < reach {
			var padded [reach]byte
			copy(padded[:], rest)
			rest = padded[:]
		}
		skipped, places := nextBlock(&f.sieve.tables, &f.sieve.offsets, rest, len(rest)-reach, &groups)
		for from += skipped; places != 0; places &= places - 1 {
			i := bits.TrailingZeros32(places)
			for fits := groups[i]; fits != 0 && from+i < len(text); fits &= fits - 1 {
				if f.anyAt(f.sieve.groups[bits.TrailingZeros8(fits)], text, from+i) {
					return from + i
				}
			}
		}
	}
	return -1
}
