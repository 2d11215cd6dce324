package batch

import (
	"cmp"
	"context"
	"errors"
)

var errCallEnded = errors.New("not done: the call has ended")

// Ask runs prompt for a tool that asks its user from inside, and returns the
// prompt's error, which is nil for a yes. Wrap the host's permission service in it:
//
//	err := batch.Ask(ctx, func(ctx context.Context) error { return dialog.Confirm(ctx, diff) })
//
// The prompt opens once every earlier call of the batch, delegates aside, has finished
// or been told yes, so prompts come in source order. No two are open at once in an
// executor and its forks, and none while Options.Before runs. Meanwhile the call holds
// no slot and no lock of its own, so its other goroutines must leave its files alone,
// and its timeout does not run.
//
// The prompt's context ends if the batch is canceled or stopped before this call, or
// if the tool returns. Ask then returns an error even after a yes, and so it does if a
// file that this write declares has changed in the meantime. After any error the tool
// must change nothing. A prompt that returns [ErrPause] pauses the call, whatever the
// tool then returns; in Options.After it is too late for that.
//
// A prompt that asks again or runs a batch must pass on its own context, or it waits
// for itself. Outside a call, Ask just runs the prompt.
func Ask(ctx context.Context, prompt func(context.Context) error) error {
	f := frameOf(ctx)
	r, x := f.record(), f.run()
	switch {
	case r == nil && f != nil && ctx.Err() != nil:
		return ctx.Err() // the host has canceled the tool, and has stopped waiting for it
	case r == nil:
		return prompt(ctx)
	case x == nil || f.ownsTurn:
		return r.verdict(r.inTurn(ctx, prompt)) // a hook or a prompt has nothing to give up
	}
	err := x.ask(ctx, f, prompt)
	if err != nil {
		x.refused.Store(true)
	}
	return err
}

func (x *execution) ask(ctx context.Context, f *frame, prompt func(context.Context) error) error {
	if err := x.verdict(nil); err != nil {
		return err
	}
	ctx, cancel := endingWith(ctx, x.waitContext())
	defer cancel()
	defer x.stopClocks()()
	leave, err := x.enterAsk(ctx)
	if err != nil {
		return x.verdict(err)
	}
	defer leave()

	if x.toldYes.Load() {
		x.tellWatchers() // it may have written since, and is about to let go of its locks
	}
	files := x.watchFiles()
	defer files.close()
	x.announce(EventWaiting, Wait{Cause: CausePrompt})
	defer x.announce(EventRunning)
	answer := x.promptEmptyHanded(ctx, f, prompt)
	if errors.Is(answer, ErrPause) || x.verdict(nil) != nil {
		return x.verdict(answer) // the call is over, and needs nothing back
	}
	// After a no the tool still has work to finish, and so needs its locks and its slot.
	regained := x.acquire()
	if err := cmp.Or(answer, regained); err != nil {
		return x.verdict(err)
	}
	return x.verdict(files.changed(ctx))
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

// promptEmptyHanded gives up all that the call holds, waits for its turn, and runs prompt.
func (x *execution) promptEmptyHanded(ctx context.Context, tool *frame, prompt func(context.Context) error) error {
	b := x.batch
	x.slot.lend()
	defer x.slot.endLoan()
	x.brief.release()
	x.locks.release()

	// A control that has passed earlier calls must not wait for them here.
	if !x.unplanned {
		x.awaitFrontier(ctx, &b.asked)
	}
	return x.inTurn(ctx, func(ctx context.Context) error {
		f := x.newFrame(ctx, x)
		f.account, f.inTurn, f.ownsTurn = tool.account, true, true
		defer f.close()
		if err := prompt(f); err != nil {
			return err // later prompts wait until the tool has returned, since it may yet call Stop
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		x.toldYes.Store(true)
		b.advanceLocked()
		return nil
	})
}

// verdict returns what Ask should return, given the error so far, and records a pause.
func (r *record) verdict(err error) error {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if over := r.overLocked(); over != nil {
		if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, ErrPause) {
			return over
		}
		return withCause(over, err)
	}
	if errors.Is(err, ErrPause) {
		r.pause = err
	}
	return cmp.Or(r.pause, err)
}

// overLocked returns why no answer can help the call any more, or nil. A tool can
// return while a goroutine of its own is still in Ask.
func (r *record) overLocked() error {
	if err := r.haltedLocked(); err != nil || r.state < returned {
		return err
	}
	return errCallEnded
}
