package filter

import (
	"bytes"
	"math"
	"slices"
)

// A finder looks for the needles of one choice.
type finder struct {
	needles choice
	probes  []probe // nil when a sweep is faster
	sieve   *sieve  // nil unless it is the fastest way to sweep
	sweeper
}

// A probe is a rare byte, and the places that it has in needles.
type probe struct {
	rare   byte
	places []place
}

type place struct{ needle, offset int }

const maxProbes = 8

// Costs, in units of what a sweep spends on a byte that it looks at.
const (
	passCost = 0.06 // IndexByte passes over a byte
	missCost = 40   // IndexByte stops for nothing
)

func newFinder(needles choice, lines bool) *finder {
	f := &finder{needles: needles, sweeper: newSweeper(needles)}
	if canSift {
		if sieve, cost := newSieve(needles, lines); cost < f.cost {
			f.sieve, f.cost = sieve, cost
		}
	}
	cost := 0.0
	for i, n := range needles {
		offset, least := 0, math.Inf(1)
		for at := n.firstOwn(lines); at < len(n.sets); at++ {
			if added := f.addedCost(&n.sets[at]); added < least {
				offset, least = at, added
			}
		}
		cost += least
		for c := range n.sets[offset].members() {
			p := f.probeFor(c)
			if p < 0 {
				p, f.probes = len(f.probes), append(f.probes, probe{rare: c})
			}
			f.probes[p].places = append(f.probes[p].places, place{i, offset})
		}
		if cost > f.cost || len(f.probes) > maxProbes {
			f.probes = nil
			break
		}
	}
	return f
}

func (f *finder) probeFor(c byte) int {
	return slices.IndexFunc(f.probes, func(p probe) bool { return p.rare == c })
}

// addedCost estimates the price of probing for the bytes of s as well.
func (f *finder) addedCost(s *byteSet) (cost float64) {
	for c := range s.members() {
		if f.probeFor(c) < 0 {
			cost += passCost + missCost*frequency(c)
		}
	}
	return cost
}

// skip finds the next needle by its rare byte, or gives up and sets s.dense.
func (s *Scan) skip(from int) int {
	probes := s.filter.first.probes
	s.dense = s.dense || probes == nil
	first := len(s.text)
	for i := 0; i < len(probes) && !s.dense; i++ {
		if s.ahead[i] < from {
			s.ahead[i] = s.follow(&probes[i], from)
		}
		first = min(first, s.ahead[i])
	}
	if first == len(s.text) {
		return -1
	}
	return first
}

func (s *Scan) follow(p *probe, pos int) int {
	const patience = 1024 // bytes
	text, f := s.text, s.filter.first
	for ; ; pos++ {
		skipped := bytes.IndexByte(text[pos:], p.rare)
		if skipped < 0 {
			return len(text)
		}
		if pos += skipped; f.anyAt(p.places, text, pos) {
			return pos
		}
		if s.misses++; float64(s.misses)*missCost > f.cost*float64(pos+patience) {
			s.dense = true
			return len(text)
		}
	}
}

// anyAt reports whether text[pos] is one of the places in a needle.
func (f *finder) anyAt(places []place, text []byte, pos int) bool {
	for _, at := range places {
		if f.needles[at.needle].at(text, pos-at.offset) {
			return true
		}
	}
	return false
}
