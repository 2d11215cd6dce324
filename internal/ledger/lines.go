package ledger

import (
	"bytes"
	"cmp"
	"math"
	"slices"
)

const (
	// end stands for the end of a file, however many lines it has.
	end = math.MaxInt32
	// maxSpans bounds the work of each merge. The lowest spans are kept, so
	// reading on from the first unseen line always makes progress.
	maxSpans = 1024
)

// A span is the lines from its first number up to its second, counted from 1.
type span [2]int

// lines are spans in order, with a gap between any two. They are never changed in place.
type lines []span

var allLines = lines{{1, end}}

func (ls lines) covers(s span) bool {
	return slices.ContainsFunc(ls, func(have span) bool { return have[0] <= s[0] && s[1] <= have[1] })
}

// firstGap returns the first line that is missing, or 0.
func (ls lines) firstGap() int {
	switch {
	case len(ls) == 0 || ls[0][0] > 1:
		return 1
	case ls[0][1] < end:
		return ls[0][1]
	}
	return 0
}

// union accepts spans that are empty, overlap or are out of order.
func union(a, b lines) lines {
	all := slices.Concat(a, b)
	slices.SortFunc(all, func(x, y span) int { return cmp.Compare(x[0], y[0]) })
	joined := all[:0]
	for _, s := range all {
		switch last := len(joined) - 1; {
		case s[0] >= s[1]:
		case last >= 0 && s[0] <= joined[last][1]:
			joined[last][1] = max(joined[last][1], s[1])
		case len(joined) < maxSpans:
			joined = append(joined, s)
		}
	}
	return joined
}

// A splice says that the lines from First up to Old became those from First up to New.
type splice struct {
	First int `json:"first"`
	Old   int `json:"old"`
	New   int `json:"new"`
}

// everything is a change that may have touched any line.
var everything = splice{1, end, end}

// difference returns the one splice that leads from a to b.
func difference(a, b []byte) splice {
	const block = 256 // compared at once, for speed
	head, tail, most := 0, 0, min(len(a), len(b))
	for _, n := range []int{block, 1} {
		for head+n <= most && bytes.Equal(a[head:head+n], b[head:head+n]) {
			head += n
		}
	}
	for _, n := range []int{block, 1} {
		for head+tail+n <= most && bytes.Equal(a[len(a)-tail-n:len(a)-tail], b[len(b)-tail-n:len(b)-tail]) {
			tail += n
		}
	}
	breaks := func(text []byte) int { return bytes.Count(text, []byte{'\n'}) }
	first := 1 + breaks(a[:head])
	return splice{first, first + 1 + breaks(a[head:len(a)-tail]), first + 1 + breaks(b[head:len(b)-tail])}
}

// apply returns what a reader who had seen ls has seen after making the change.
func (c splice) apply(ls lines) lines {
	shift := func(line int) int {
		if line == end {
			return end
		}
		return int(min(int64(line-c.Old)+int64(c.New), end-1))
	}
	var moved lines
	for _, s := range ls {
		moved = append(moved, span{s[0], min(s[1], c.First)})
		if s[1] > c.Old {
			moved = append(moved, span{shift(max(s[0], c.Old)), shift(s[1])})
		}
	}
	if ls.covers(span{c.First, c.Old}) {
		moved = append(moved, span{c.First, c.New})
	}
	return union(moved, nil)
}
