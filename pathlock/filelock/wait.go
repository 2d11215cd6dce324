package filelock

import (
	"context"
	"errors"
	"fmt"
	"time"
)

const (
	// File locks can't be awaited with a context, so a Locker polls: quickly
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

// retry calls try until it meets neither a locked journal nor a stale session.
func retry(ctx context.Context, try func() error) error {
	var err error
	for delay := minPoll; ctx.Err() == nil; delay = slower(delay) {
		if err = try(); !errors.Is(err, errBusy) && !errors.Is(err, errStale) {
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
		l.mu.Lock()
		if l.session != nil && l.session.due(l.waiting > 0) {
			before := l.session.journal.seen
			// A failure is tried again on the next round.
			if l.sync() == nil && l.session.journal.seen != before {
				delay = minPoll
			}
		}
		if l.session == nil || l.waiting+len(l.session.ended) == 0 {
			delay = checkEvery
		}
		l.mu.Unlock()
	}
}

func slower(delay time.Duration) time.Duration { return min(delay+delay/8, maxPoll) }
