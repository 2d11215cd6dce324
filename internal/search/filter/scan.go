package filter

// A Scan is one pass of a [Filter] over a text.
type Scan struct {
	finder *finder
	text   []byte
	ahead  [maxProbes]hit // the next hit of each probe
	misses int            // rare bytes that were no part of a needle
	dense  bool           // the rare bytes have proved common here
}

type hit struct {
	pos    int // past the text when there is none
	needle int
}

// Scan starts a pass over text.
func (f *Filter) Scan(text []byte) Scan {
	s := Scan{finder: f.first, text: text}
	for i := range s.ahead {
		s.ahead[i].pos = -1
	}
	return s
}

// Next returns a position in the first line at or after from that may match, or
// -1. If sure is set, that line does match. From must be the start of a line,
// and must not decrease from call to call.
func (s *Scan) Next(from int) (pos int, sure bool) {
	if from >= len(s.text) {
		return -1, false
	}
	if s.finder == nil {
		return from, false
	}
	pos, needle := s.skip(from)
	if s.dense {
		pos, needle = s.finder.sweep(s.text, from)
	}
	return pos, pos >= 0 && needle < s.finder.proofs
}
