package batch

import (
	"fmt"
	"iter"
)

// Results yields each call's index and result as soon as it and all earlier
// ones are ready. The sequence ends when [Batch.Finish] has done its work, so
// call that on another goroutine:
//
//	go b.Finish(nil)
//	for i, result := range b.Results() { … }
//
// A result that Options.Budget may have to cut is ready only when all are, since its
// share depends on theirs. That takes a text over an eighth of the budget, or earlier
// texts that fill half of it. Leaving the loop early does not stop the batch.
func (b *Batch) Results() iter.Seq2[int, Result] {
	return func(yield func(int, Result) bool) {
		for i := 0; ; i++ {
			result, ok := b.awaitFinal(i)
			if !ok || !yield(i, result) {
				return
			}
		}
	}
}

func (b *Batch) awaitFinal(index int) (Result, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for {
		if index < b.finished.next && b.budget.isFinal(b.calls, index, b.phase >= draining) {
			return b.calls[index].result, true
		}
		if b.phase == ended {
			return Result{}, false
		}
		b.changed.Wait()
	}
}

// Wait returns the result of the call with the given index, for a caller that needs
// it before it can add the next. It panics if there is no such call. A call with
// effects gets its result before Finish only in an eager batch.
//
// Wait also waits for the earlier calls, and fixes their shares of Options.Budget. It
// keeps an equal part back for each later call that has been added, and none for others.
func (b *Batch) Wait(index int) Result {
	b.mu.Lock()
	if index < 0 || index >= len(b.calls) {
		b.mu.Unlock()
		panic(fmt.Sprintf("batch: Wait for call %d, which was not added", index))
	}
	defer b.mu.Unlock()
	r, added := b.calls[index], len(b.calls)
	if b.inline {
		b.reopenLocked()
		for r.state != finished {
			b.changed.Wait()
		}
		b.lookLocked(look{r, added})
		return r.result
	}
	reached := b.finished.reached(index + 1)
	b.mu.Unlock()
	<-reached
	b.mu.Lock()
	b.budget.shareOut(b.calls[:added], index+1)
	return r.result
}
