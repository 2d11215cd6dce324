package batch

import (
	"cmp"
	"context"
	"sync"
)

// A turn is the right to put something before the user: to run Options.Before, or
// to open a prompt. Turns form a tree whose top is the team's. If a hook runs a batch
// of its own, those calls take turns inside the hook's, or it would wait for itself.
type turn struct {
	outer   *turn         // nil for the team's own, which never ends
	gate    chan struct{} // full while a turn inside this one is open
	over    chan struct{} // closed when this one has ended
	endOnce sync.Once
}

// A turnKey finds in a context the innermost turn of one team.
type turnKey struct{ team *turn }

func newTurn(outer *turn) *turn {
	return &turn{outer: outer, gate: make(chan struct{}, 1), over: make(chan struct{})}
}

// begin waits for a turn inside t or, if t is over, inside the one around it.
// It calls onWait first if the turn is not free.
func (t *turn) begin(ctx context.Context, onWait func()) (*turn, error) {
	for {
		for !t.isOpen() {
			t = t.outer
		}
		select {
		case t.gate <- struct{}{}:
			return newTurn(t), nil
		default:
			onWait()
		}
		select {
		case t.gate <- struct{}{}:
			return newTurn(t), nil
		case <-t.over:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// isOpen reports false for a nil turn.
func (t *turn) isOpen() bool {
	if t == nil {
		return false
	}
	select {
	case <-t.over:
		return false
	default:
		return true
	}
}

// end waits until no turn inside t is open, and ends t. A delegate that a hook
// started outlives the hook, and may be at a prompt.
func (t *turn) end() {
	select {
	case t.gate <- struct{}{}:
	case <-t.over:
	}
	t.drop()
}

// drop ends t at once. It is for a dialog that nobody will answer, which would block every later batch.
func (t *turn) drop() {
	t.endOnce.Do(func() {
		close(t.over)
		<-t.outer.gate
	})
}

// inTurn runs a hook or a prompt of the call, once no other of the team is open.
func (r *record) inTurn(ctx context.Context, run func(context.Context) error) error {
	key := turnKey{r.batch.exec.prompts}
	outer, _ := ctx.Value(key).(*turn)
	announced := false
	own, err := cmp.Or(outer, key.team).begin(ctx, func() { announced = r.announceTurnWait() })
	if err != nil {
		return err
	}
	defer own.end()
	if err := cmp.Or(r.keepTurn(own, announced), ctx.Err()); err != nil {
		return err
	}
	return run(context.WithValue(ctx, key, own))
}

// announceTurnWait reports whether it posted an event. For a running call Ask has done that.
func (r *record) announceTurnWait() bool {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if r.state == preparing {
		r.emitLocked(EventWaiting, nil, Wait{Cause: CausePrompt})
	}
	return r.state == preparing
}

// keepTurn notes the call's turn, or returns why the call has no use for it.
func (r *record) keepTurn(own *turn, announced bool) error {
	r.batch.mu.Lock()
	defer r.batch.mu.Unlock()
	if err := cmp.Or(r.overLocked(), r.pause); err != nil {
		return err
	}
	if announced {
		r.emitLocked(EventPreparing, nil)
	}
	if !r.turn.isOpen() {
		r.turn = own
	}
	return nil
}
