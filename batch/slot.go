package batch

import (
	"fmt"

	"golang.org/x/sync/semaphore"
)

// The methods here take b.mu themselves, and never hold it while the limiter runs.

func (r *record) takeSlot() error {
	if r.Kind.manages() {
		return nil
	}
	limiter := r.batch.exec.opts.Limiter
	// The usual case needs no context of its own.
	if weighted, ok := limiter.(*semaphore.Weighted); !ok || !weighted.TryAcquire(1) {
		if err := limiter.Acquire(r.beginWait(Wait{Cause: CauseSlot}), 1); err != nil {
			return fmt.Errorf("not run: could not take a slot: %w", err)
		}
	}
	r.changeSlot(func() bool { return true })
	return nil
}

// retireSlot frees the call's slot for good.
func (r *record) retireSlot() {
	r.changeSlot(func() bool {
		r.retired = true
		return false
	})
}

// lendSlot frees the call's slot while a batch nested in it is open.
func (r *record) lendSlot() {
	r.changeSlot(func() bool {
		r.nested++
		return false
	})
}

// reclaimSlot waits for a slot again when the last nested batch has finished. If
// it gets none, because the batch is canceled, the call drains without one.
func (r *record) reclaimSlot() {
	b := r.batch
	b.mu.Lock()
	r.nested--
	// A second goroutine of the tool would wait for the slot that the first one gets.
	needed := r.needsSlot() && !r.reclaiming
	r.reclaiming = r.reclaiming || needed
	b.mu.Unlock()
	if needed {
		err := b.exec.opts.Limiter.Acquire(b.ctx, 1)
		r.changeSlot(func() bool {
			r.reclaiming = false
			return err == nil
		})
	}
}

func (r *record) needsSlot() bool { return !r.Kind.manages() && !r.retired && r.nested == 0 }

// changeSlot runs change under b.mu, which reports whether it brings a new slot,
// and then frees every slot that the call does not need.
func (r *record) changeSlot(change func() (acquired bool)) {
	r.batch.mu.Lock()
	spare := 0
	if change() {
		spare++
	}
	if r.hasSlot {
		spare++
	}
	if r.hasSlot = spare > 0 && r.needsSlot(); r.hasSlot {
		spare--
	}
	r.batch.mu.Unlock()
	for range spare {
		r.batch.exec.opts.Limiter.Release(1)
	}
}
