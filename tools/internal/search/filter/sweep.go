package filter

import "math/bits"

// A sweeper finds needles by the shift-or method, four bytes to a step.
//
// The 64 bits of its state are cut into slots, and each slot watches for a part
// of one needle, or of several when there are too many. Bit i of a slot is zero
// while the last i+1 bytes fit the start of that part. The top bits of a slot
// accept any byte, so that a fit is still in view at the end of a step.
type sweeper struct {
	misfits [256]uint64 // for each byte, the bits that it does not fit
	keep    uint64      // all but the bits that a step shifts in from the slot below
	ends    uint64      // the bits that show a complete fit
	width   int         // of a slot
	slots   [][]place   // for each slot its needles, and the last offset watched in each
	cost    float64     // for each byte of text

	stride  int    // between the samples of a leap; 0 if the needles don't suit one
	sampled uint64 // the bits at which a sample can end
}

const (
	step     = 4
	maxSlots = 8
)

func newSweeper(needles choice) sweeper {
	s := sweeper{slots: make([][]place, min(len(needles), maxSlots))}
	s.cost, s.width = 1, 64/len(s.slots)
	watched := s.width - (step - 1)
	fits := make([]byteSet, 64)
	for i, n := range needles {
		// Neighbours are often alike, and so blur a shared slot the least.
		slot := i * len(s.slots) / len(needles)
		end := n.rarestPart(watched)
		s.slots[slot] = append(s.slots[slot], place{i, end - 1})
		for j := range watched {
			fits[slot*s.width+j].addAll(n.setAt(end - watched + j))
		}
	}
	for slot := range s.slots {
		base := slot * s.width
		s.keep |= (1<<(s.width-step) - 1) << (base + step)
		s.ends |= (1<<step - 1) << (base + watched - 1)
		for bit := base; bit < base+watched; bit++ {
			misfit := fits[bit].complement()
			for c := range misfit.members() {
				s.misfits[c] |= 1 << bit
			}
		}
	}
	s.planLeaps(needles, fits)
	return s
}

// rarestPart returns where the rarest run of size positions in n ends.
func (n *needle) rarestPart(size int) int {
	end, least := len(n.sets), 1.0
	for start := 0; start+size <= len(n.sets); start++ {
		if chance := needleOf(n.sets[start : start+size]...).chance; chance < least {
			end, least = start+size, chance
		}
	}
	return end
}

// sweep returns a position inside the first needle at or after from, or -1.
func (f *finder) sweep(text []byte, from int) int {
	if f.sieve != nil {
		return f.sift(text, from)
	}
	if f.stride > 0 {
		return f.leap(text, from)
	}
	var state uint64 // whatever came before is taken to fit
	for next := from; next < len(text); {
		var taken int
		if len(text)-next >= step {
			state, taken = f.advance(state, text[next:])
		} else {
			var padded [step]byte
			copy(padded[:], text[next:])
			state, taken = f.advance(state, padded[:])
		}
		next += taken
		pos := -1
		for fits := f.ends &^ state; fits != 0; fits &= fits - 1 {
			slot, ahead := f.locate(fits)
			if last := next - 1 + ahead; (pos < 0 || last < pos) && f.anyAt(slot, text, last) {
				pos = last
			}
		}
		if pos >= 0 {
			return pos
		}
	}
	return -1
}

// locate returns the slot of the lowest bit in fits, and how far its part goes on past that bit.
func (s *sweeper) locate(fits uint64) (slot []place, ahead int) {
	bit := bits.TrailingZeros64(fits)
	return s.slots[bit/s.width], s.width - step - bit%s.width
}

// advance takes steps until something fits or less than a step is left.
//
//go:noinline
func (s *sweeper) advance(state uint64, text []byte) (_ uint64, taken int) {
	m, keep, ends := &s.misfits, s.keep, s.ends
	for taken < len(text)-(step-1) {
		b := text[taken : taken+step : taken+step]
		state = state<<step&keep | (m[b[0]]<<3 | m[b[1]]<<2 | (m[b[2]]<<1 | m[b[3]]))
		taken += step
		if state&ends != ends {
			break
		}
	}
	return state, taken
}
