package batch

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// A slot is one call's place under the limit on running calls. The call lends it
// while it waits for something else. Its mutex is never held while the limiter runs.
type slot struct {
	limiter Limiter // nil for a call that takes no slot

	mu      sync.Mutex // guards the rest
	held    bool
	taking  bool // one goroutine of the call is waiting for the limiter
	loans   int
	retired bool
}

func (s *slot) neededLocked() bool { return s.limiter != nil && s.loans == 0 && !s.retired }

// take gets the slot, unless the call has it or does not need it now. It calls wait
// for a context only if it may have to wait.
func (s *slot) take(wait func() context.Context) error {
	s.mu.Lock()
	// A second goroutine of the tool must not queue behind the slot that the first one gets.
	needed := s.neededLocked() && !s.held && !s.taking
	s.taking = s.taking || needed
	s.mu.Unlock()
	if !needed {
		return nil
	}
	var err error
	if weighted, ok := s.limiter.(*semaphore.Weighted); !ok || !weighted.TryAcquire(1) {
		err = s.limiter.Acquire(wait(), 1)
	}
	s.change(func() { s.taking, s.held = false, err == nil })
	return err
}

// lend frees the slot until a matching endLoan.
func (s *slot) lend() { s.change(func() { s.loans++ }) }

// endLoan lets take get the slot again, once no loan is left.
func (s *slot) endLoan() { s.change(func() { s.loans-- }) }

func (s *slot) isLent() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.loans > 0
}

// retire frees the slot for good.
func (s *slot) retire() { s.change(func() { s.retired = true }) }

// change runs update under the mutex, and then frees the slot if the call has no need of it.
func (s *slot) change(update func()) {
	s.mu.Lock()
	update()
	spare := s.held && !s.neededLocked()
	s.held = s.held && !spare
	s.mu.Unlock()
	if spare {
		s.limiter.Release(1)
	}
}
