package batch

import "context"

// nesting ties a batch to the call whose context it was begun with. It is zero at the top.
type nesting struct {
	parent   Position
	caller   *execution // the running call, which lends its slot; nil under a hook
	around   *Batch     // the batch of that call or hook
	inBefore bool       // a Before hook began the batch, perhaps indirectly
	inTurn   bool       // a hook or a prompt did
}

func nestIn(f *frame) nesting {
	if f == nil {
		return nesting{}
	}
	n := nesting{parent: f.position, caller: f.run(), inBefore: f.inBefore}
	if r := f.record(); r != nil {
		n.around, n.inTurn = r.batch, f.inTurn
	}
	if n.caller != nil {
		n.caller.brief.release()
		n.caller.slot.lend()
	}
	return n
}

// unnest waits until the caller has its slot again. If it gets none, because it is
// canceled, it drains without one.
func (n *nesting) unnest() {
	if n.caller != nil {
		n.caller.slot.endLoan()
		_ = n.caller.slot.take(func() context.Context { return n.caller.ctx })
	}
}

// hold returns the locks that the batch is nested under, or nil.
func (n *nesting) hold() *hold {
	for ; n.around != nil; n = &n.around.nesting {
		if n.caller == nil {
			continue
		}
		if h := n.caller.locks.latest(); h != nil {
			return h
		}
	}
	return nil
}
