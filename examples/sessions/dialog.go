package main

import (
	"context"
	"errors"
	"sync/atomic"
)

var errDenied = errors.New("the user said no")

// A permissionService returns nil if the user agrees.
type permissionService func(ctx context.Context, question string) error

// allowAll stands for a user who says yes at once.
func allowAll(context.Context, string) error { return nil }

// A dialog has room for one question. A second takes the place of the first, which
// then never gets its answer.
type dialog struct {
	user  func(question string) bool // takes as long as a person does
	shown atomic.Int64               // numbers the question on the screen
}

func (d *dialog) request(ctx context.Context, question string) error {
	number := d.shown.Add(1)
	answer := make(chan bool, 1)
	go func() {
		if yes := d.user(question); d.shown.Load() == number {
			answer <- yes
		}
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case yes := <-answer:
		if !yes {
			return errDenied
		}
		return nil
	}
}
