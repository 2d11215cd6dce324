package filelock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// The journal can't be awaited with a context, so a Locker polls: quickly
	// while the line moves, and less often the longer it stands still.
	minPoll, maxPoll = 500 * time.Microsecond, 8 * time.Millisecond
	// checkEvery is how often a Locker looks for dead processes and for its own files.
	checkEvery = 100 * time.Millisecond
)

func (l *Locker) await(ctx context.Context, held *lease) {
	granted := held.place.Granted()
	select {
	case <-granted:
		return
	default:
	}
	l.addWaiting(1)
	defer l.addWaiting(-1)
	select {
	case <-granted:
	case <-held.lost:
	case <-ctx.Done():
	}
}

func (l *Locker) addWaiting(n int) {
	l.mu.Lock()
	l.waiting += n
	l.mu.Unlock()
	l.hurry()
}

func (l *Locker) hurry() {
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// retry calls try until it meets no stale session.
func retry(ctx context.Context, try func() error) error {
	var err error
	for delay := minPoll; ctx.Err() == nil; delay = slower(delay) {
		if err = try(); !errors.Is(err, errStale) {
			return err
		}
		time.Sleep(delay)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return ctx.Err()
}

func (l *Locker) poll(ctx context.Context) {
	defer close(l.stopped)
	timer := time.NewTimer(checkEvery)
	for delay := checkEvery; ; timer.Reset(delay) {
		select {
		case <-ctx.Done():
			return
		case <-l.wake:
			delay = minPoll
		case <-timer.C:
			delay = slower(delay)
		}
		switch moved, urgent := l.look(); {
		case !urgent:
			delay = checkEvery
		case moved:
			delay = minPoll
		}
	}
}

// look brings the session up to date if it has a request. It reports whether the
// journal has grown, and whether there is something to wait for or to write.
func (l *Locker) look() (moved, urgent bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.session
	if s == nil || len(s.leases)+len(s.ended) == 0 {
		return false, false
	}
	before := s.journal.offset
	// Any other failure is tried again on the next round.
	if err := s.sync(nil); errors.Is(err, errStale) {
		l.recoverLocked(err)
		return false, false
	}
	return s.journal.offset != before, l.waiting+len(s.ended) > 0
}

func slower(delay time.Duration) time.Duration { return min(delay+delay/8, maxPoll) }
