package batch

import (
	"cmp"
	"context"
	"sync"
)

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
	if other.Err() != nil { // AfterFunc would end it a little later
		cancel(context.Cause(other))
	}
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
