package filter

// sampleLen is how many bytes a leap looks at where it lands.
const sampleLen = 3

// planLeaps lets the sweep skip bytes, if every needle is so long that samples
// can lie apart and still fall into it, and few samples would fit by chance.
func (s *sweeper) planLeaps(needles choice, fits []byteSet) {
	watched := s.width - (step - 1)
	shortest := watched
	for _, n := range needles {
		shortest = min(shortest, len(n.sets))
	}
	stride := shortest - sampleLen + 1
	if stride < step {
		return
	}
	var sampled uint64
	chance := 0.0
	for slot := range s.slots {
		end := slot*s.width + watched
		for bit := end - stride; bit < end; bit++ {
			sampled |= 1 << bit
			chance += needleOf(fits[bit+1-sampleLen : bit+1]...).chance
		}
	}
	if cost := (sampleLen + missCost*chance) / float64(stride); cost < s.cost {
		s.cost, s.stride, s.sampled = cost, stride, sampled
	}
}

// leap is a sweep that looks only at samples of the text.
func (f *finder) leap(text []byte, from int) int {
	// The first sample must also fall into a needle that starts with the newline before from.
	for at := from + f.stride - 2; ; at += f.stride {
		var fits uint64
		if at, fits = f.nextFit(text, at); fits == 0 {
			return -1
		}
		for ; fits != 0; fits &= fits - 1 {
			if slot, ahead := f.locate(fits); f.anyAt(slot, text, at+sampleLen-1+ahead) {
				return at + 1 // unlike its neighbours, this cannot be another line's newline
			}
		}
	}
}

// nextFit returns the next sample that is a piece of some needle, and where it fits.
//
//go:noinline
func (s *sweeper) nextFit(text []byte, at int) (_ int, fits uint64) {
	m, sampled, stride := &s.misfits, s.sampled, s.stride
	for ; at < len(text)-(sampleLen-1); at += stride {
		b := text[at : at+sampleLen : at+sampleLen]
		if fits = sampled &^ (m[b[0]]<<2 | m[b[1]]<<1 | m[b[2]]); fits != 0 {
			break
		}
	}
	return at, fits
}
