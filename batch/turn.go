package batch

import (
	"context"
	"sync"
)

// A turn is the right to put something before the user: to run Options.Before, or
// to open a prompt. Turns form a tree whose top is the team's. If a hook runs a batch
// of its own, those calls take turns inside the hook's, or it would wait for itself.
type turn struct {
	outer *turn         // nil for the team's own, which never ends
	gate  chan struct{} // full while a turn inside this one is open
	over  chan struct{}
}

type turnKey struct{ team *turn }

func newTurn(outer *turn) *turn {
	return &turn{outer: outer, gate: make(chan struct{}, 1), over: make(chan struct{})}
}

// begin waits for a turn inside t or, if t is over, inside the one around it.
// It calls onWait first if the turn is not free.
func (t *turn) begin(ctx context.Context, onWait func()) (*turn, error) {
	for {
		select {
		case <-t.over:
			t = t.outer
			continue
		default:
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

// takeTurn waits until no other hook or prompt of the team is open. After a wait it
// reports the event resumed, unless that is zero. The caller must call end.
func (r *record) takeTurn(ctx context.Context, resumed EventType) (_ context.Context, end func(), _ error) {
	b := r.batch
	key := turnKey{b.exec.prompts}
	outer, ok := ctx.Value(key).(*turn)
	if !ok {
		outer = b.exec.prompts
	}
	waited := false
	own, err := outer.begin(ctx, func() {
		waited = resumed != 0
		if waited {
			r.announce(EventWaiting, Wait{Cause: CausePrompt})
		}
	})
	if err != nil {
		return nil, nil, err
	}
	release := sync.OnceFunc(func() {
		close(own.over)
		<-own.outer.gate
	})

	b.mu.Lock()
	defer b.mu.Unlock()
	if err := r.haltedLocked(); err != nil {
		release()
		return nil, nil, err
	}
	if waited {
		r.emitLocked(resumed, nil)
	}
	r.dropTurn = release
	return context.WithValue(ctx, key, own), func() {
		// A delegate that the hook started outlives it, and may have a turn open inside this one.
		select {
		case own.gate <- struct{}{}:
		case <-own.over:
		}
		release()
	}, nil
}
