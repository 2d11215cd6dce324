package batch

import (
	"sync"
	"sync/atomic"
	"time"
)

// briefTime is the longest that a brief lock is waited for, and the longest that it is held.
const briefTime = time.Second

// A briefLock keeps a quick search or command from meeting half of another agent's
// edit, without letting a slow one stall anybody.
type briefLock struct{ end atomic.Pointer[func()] }

// hasBriefLock reports whether the call is a search or a command, or a read made while
// its caller has the turn for prompts. That read must not wait for long, because the
// holder of the file may be waiting for the turn.
func (x *execution) hasBriefLock() bool {
	if x.Kind == KindRead && x.batch.inTurn && len(x.targets) > 0 {
		return true
	}
	return x.Search && x.Kind != KindWrite
}

// lockBriefly shares the call's paths, or the roots. It goes on without them if it must.
func (x *execution) lockBriefly(announce bool) {
	// A call that is still waiting for something else, at a prompt say, holds no lock.
	if !x.hasBriefLock() || x.slot.isLent() {
		return
	}
	roots := x.batch.exec.roots
	claims := roots.appendAll(nil, false)
	if x.Kind == KindRead && len(x.targets) > 0 {
		claims = roots.claims(&x.footprint)
	}
	h, err := x.takeHold(claims, briefTime, announce)
	if err != nil {
		return
	}
	release := sync.OnceFunc(h.release)
	timer := time.AfterFunc(briefTime, release)
	end := func() {
		timer.Stop()
		release()
	}
	x.brief.release()
	x.brief.end.Store(&end)
}

func (l *briefLock) release() {
	if end := l.end.Swap(nil); end != nil {
		(*end)()
	}
}
