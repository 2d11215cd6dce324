package batch

import (
	"cmp"
	"context"
	"errors"
	"sync"
)

// Ask runs prompt for a tool that asks its user from inside, and returns the
// prompt's error, which is nil for a yes. Wrap the host's permission service in it:
//
//	err := batch.Ask(ctx, func(ctx context.Context) error { return dialog.Confirm(ctx, diff) })
//
// The prompt opens once every earlier call of the batch, delegates aside, has finished
// or been told yes, so prompts come in source order. No two are open at once in an
// executor and its forks, and none while Options.Before runs. Meanwhile the call holds
// no slot and no lock of its own, and its timeout does not run. The prompt's context
// ends if the batch is canceled, or stopped before this call.
//
// Ask then returns an error even after a yes, and so it does if a file that this
// write declares has changed in the meantime. After any error the tool must change nothing.
// A prompt that returns [ErrPause] pauses the call, whatever the tool then returns.
//
// Outside a call, Ask just runs the prompt.
func Ask(ctx context.Context, prompt func(context.Context) error) error {
	f := frameOf(ctx)
	r, x := f.record(), f.run()
	switch {
	case r == nil:
		return prompt(ctx)
	case x == nil || f.asking:
		return r.noteAnswer(prompt(ctx)) // the caller has the turn already
	}
	if err := x.noteAnswer(nil); err != nil {
		return err
	}
	ctx, cancel := endingWith(ctx, x.waitContext())
	defer cancel()
	defer x.stopClocks()()
	leave, err := x.enterAsk(ctx)
	if err != nil {
		return x.noteAnswer(err)
	}
	defer leave()

	files := x.watchFiles()
	defer files.close()
	x.announce(EventWaiting, Wait{Cause: CausePrompt})
	defer x.announce(EventRunning)
	answer := x.promptAside(ctx, f, prompt)
	if errors.Is(answer, ErrPause) || x.noteAnswer(nil) != nil {
		return x.noteAnswer(answer) // the call is over, and needs nothing back
	}
	// After a no the tool still has work to finish, and so needs its locks and its slot.
	regained := x.acquire()
	if err := cmp.Or(answer, regained); err != nil {
		return x.noteAnswer(err)
	}
	return x.noteAnswer(files.changed(ctx))
}

// enterAsk lets one goroutine of a tool ask at a time.
func (x *execution) enterAsk(ctx context.Context) (leave func(), err error) {
	x.batch.mu.Lock()
	if x.asking == nil {
		x.asking = make(chan struct{}, 1)
	}
	asking := x.asking
	x.batch.mu.Unlock()
	select {
	case asking <- struct{}{}:
		return func() { <-asking }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// promptAside gives up all that the call holds, waits for its turn, and runs prompt.
func (x *execution) promptAside(ctx context.Context, outer *frame, prompt func(context.Context) error) error {
	b := x.batch
	x.slot.lend()
	defer x.slot.endLoan()
	x.brief.release()
	x.locks.release()

	// A control that has passed earlier calls must not wait for them here.
	if !x.unplanned {
		x.awaitFrontier(ctx, &b.asked)
	}
	ctx, endTurn, err := x.takeTurn(ctx, 0)
	if err != nil {
		return err
	}
	defer endTurn()
	if err := cmp.Or(x.noteAnswer(nil), ctx.Err()); err != nil {
		return err
	}
	f := x.newFrame(ctx, x)
	f.account, f.inTurn, f.asking = outer.account, true, true
	defer f.close()
	err = prompt(f)

	b.mu.Lock()
	defer b.mu.Unlock()
	// After a no, later prompts wait until the tool has returned, since it may yet call Stop.
	x.answered, x.declined = x.answered || err == nil, err != nil
	b.advanceLocked()
	return err
}

// noteAnswer returns what Ask should return, given the error so far, and records a pause.
func (r *record) noteAnswer(err error) error {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if halt := r.haltedLocked(); halt != nil {
		if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrPause) {
			return halt
		}
		return withCause(halt, err)
	}
	if errors.Is(err, ErrPause) {
		r.pause = err
	}
	return cmp.Or(r.pause, err)
}

// Idle runs wait for a tool that must wait for something other than its user, such as
// its turn at a server, and returns wait's error. Meanwhile the call holds no slot and
// no brief lock, and its timeout does not run. It keeps its other locks.
//
// The context of wait ends at once when the batch is canceled. Idle returns an error if
// that has happened, even if wait did not. Outside a running call, Idle just runs wait.
func Idle(ctx context.Context, wait func(context.Context) error) error {
	x := frameOf(ctx).run()
	if x == nil {
		return wait(ctx)
	}
	ctx, cancel := endingWith(ctx, x.batch.ctx)
	defer cancel()
	defer x.stopClocks()()
	x.brief.release()
	x.slot.lend()
	endLoan := sync.OnceFunc(x.slot.endLoan)
	defer endLoan()
	err := wait(ctx)
	endLoan()
	if slotErr := x.slot.take(func() context.Context { return ctx }); slotErr != nil {
		return cmp.Or(err, slotErr)
	}
	x.lockBriefly(false)
	return cmp.Or(err, ctx.Err(), x.batch.ctx.Err())
}

// endingWith returns ctx, made to end when other does.
func endingWith(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	if other.Err() != nil {
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
