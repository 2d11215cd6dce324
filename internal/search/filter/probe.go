package filter

import (
	"bytes"
	"math"
	"slices"
)

// A finder looks for the needles of one choice.
type finder struct {
	needles choice
	proofs  int     // finding one of the first so many needles proves a match
	probes  []probe // nil when a sweep is faster
	sweeper
}

// A probe is a rare byte, and the places that it has in needles.
type probe struct {
	rare   byte
	places []place
}

type place struct{ needle, offset int }

const maxProbes = 8

// Costs, in units of what a sweep spends on a byte.
const (
	passCost = 0.06 // IndexByte passes over a byte
	missCost = 40   // IndexByte stops for nothing
)

func newFinder(needles choice, lines bool) *finder {
	f := &finder{needles: needles, sweeper: newSweeper(needles)}
	cost := 0.0
	for i, n := range needles {
		offset, least := 0, math.Inf(1)
		for at := range n.sets {
			if lines && at == 0 && len(n.sets) > 1 && n.sets[0].has('\n') {
				continue // a hit there could be in the line before
			}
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
		if cost > 1 || len(f.probes) > maxProbes {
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
func (s *Scan) skip(from int) (pos, needle int) {
	s.dense = s.dense || s.finder.probes == nil
	first := hit{pos: len(s.text)}
	for i := 0; i < len(s.finder.probes) && !s.dense; i++ {
		if s.ahead[i].pos < from {
			s.ahead[i] = s.follow(&s.finder.probes[i], from)
		}
		if s.ahead[i].pos < first.pos {
			first = s.ahead[i]
		}
	}
	if first.pos == len(s.text) {
		return -1, 0
	}
	return first.pos, first.needle
}

func (s *Scan) follow(p *probe, pos int) hit {
	const patience = 1024 // bytes
	text, needles := s.text, s.finder.needles
	for ; ; pos++ {
		skipped := bytes.IndexByte(text[pos:], p.rare)
		if skipped < 0 {
			return hit{pos: len(text)}
		}
		pos += skipped
		for _, at := range p.places {
			if needles[at.needle].at(text, pos-at.offset) {
				return hit{pos, at.needle}
			}
		}
		if s.misses++; s.misses*missCost > pos+patience {
			s.dense = true
			return hit{pos: len(text)}
		}
	}
}
