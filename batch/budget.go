package batch

import (
	"cmp"
	"slices"
	"unicode/utf8"
)

const (
	cutNote  = "\n[... %d bytes cut here to fit the limit on results ...]\n"
	noteSize = 80 // no less than cutNote with any number in it
)

// A budget divides Options.Budget between the results of a batch. Going through
// them in source order, it leaves each small one whole while half of the total
// lasts, so that Results can yield those early. The others share what remains once all
// are known. Both steps depend on sizes and positions alone, never on timing.
// Batch.mu guards it.
type budget struct {
	total  int // negative for none
	spent  int // by the results whose share is fixed
	next   int // the calls before this one have been tried as small ones
	shared int // the calls before this one have their shares
}

// fixSmall tries the calls before end, which have finished, as small ones.
func (u *budget) fixSmall(calls []*record, end int) {
	for ; u.next < end; u.next++ {
		r := calls[u.next]
		if r.size <= u.total/8 && u.spent+r.size <= u.total/2 {
			u.fix(r, r.size)
		}
	}
}

func (u *budget) fix(r *record, share int) {
	r.result.Budget, r.hasShare = shareFor(r.size, share), true
	u.spent += min(r.size, share)
}

// isFinal reports whether the text of a finished call is as it will stay.
func (u *budget) isFinal(calls []*record, index int, allAdded bool) bool {
	if u.total < 0 {
		return true
	}
	u.fixSmall(calls, index+1)
	least := 0 // no share can turn out smaller
	if allAdded {
		least = (u.total - max(u.spent, u.total/2)) / len(calls)
	}
	return calls[index].hasShare || shareFor(calls[index].size, least) == 0
}

// shareOut fixes the shares of the calls before end, which have finished. Going from the
// smallest text to the largest, each gets an equal part of what is left, and passes on
// what it does not need. A part is kept back for each later call.
func (u *budget) shareOut(calls []*record, end int) {
	if u.total < 0 || end <= u.shared {
		return
	}
	u.fixSmall(calls, end)
	var open []*record
	for _, r := range calls[u.shared:end] {
		if !r.hasShare {
			open = append(open, r)
		}
	}
	slices.SortStableFunc(open, func(a, b *record) int { return cmp.Compare(a.size, b.size) })
	for i, r := range open {
		u.fix(r, (u.total-u.spent)/(len(open)-i+len(calls)-end))
	}
	u.shared = end
}

// shareFor returns the Result.Budget for a text. It is zero unless a cut saves more than its note costs.
func shareFor(size, share int) int {
	if size <= share+noteSize {
		return 0
	}
	return max(share, 1)
}

// cutPoints returns what to keep of text: text[:head] and text[tail:], which are whole
// characters. They are equal if it all stays.
func cutPoints(text string, budget int) (head, tail int) {
	if budget <= 0 || len(text) <= budget {
		return len(text), len(text)
	}
	head, tail = budget/2, len(text)-(budget-budget/2)
	for range utf8.UTFMax - 1 {
		if head > 0 && !utf8.RuneStart(text[head]) {
			head--
		}
		if tail < len(text) && !utf8.RuneStart(text[tail]) {
			tail++
		}
	}
	return head, tail
}
