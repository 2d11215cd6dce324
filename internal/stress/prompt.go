package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

// An answer is what the user does at a call's prompt.
type answer uint8

const (
	notAsked answer = iota
	agrees
	refuses
	stops // refuses, and stops the batch
	pauses
)

// drawAnswer gives one call in eight a prompt.
func drawAnswer(random *rand.Rand) answer {
	switch roll := answer(random.IntN(200)); {
	case roll <= pauses:
		return roll
	case roll <= 25:
		return agrees
	}
	return notAsked
}

// A dialog is shared by an agent and its delegates.
type dialog struct {
	open atomic.Pointer[context.Context]
}

type dialogKey struct{}

// ask checks that prompts open one at a time, and in source order.
func (s *run) ask(ctx context.Context, r *response, p *part) error {
	if p.answer == notAsked {
		return nil
	}
	err := batch.Ask(ctx, func(ctx context.Context) error {
		s.prompts.Add(1)
		d := ctx.Value(dialogKey{}).(*dialog)
		other, later := d.open.Swap(&ctx), int(r.asked.Swap(int32(p.index+1)))-1
		defer d.open.CompareAndSwap(&ctx, nil)
		switch {
		case ctx.Err() != nil: // a prompt loses its turn if it is canceled and slow to close
		case other != nil && (*other).Err() == nil:
			s.fail(errors.New("two prompts of one agent are open at once"))
		case later > p.index:
			s.fail(fmt.Errorf("the prompt of call %d opened after that of call %d", p.index, later))
		}
		time.Sleep(time.Millisecond)
		switch p.answer {
		case agrees:
			return nil
		case pauses:
			return batch.ErrPause
		case stops:
			batch.Stop(ctx, errPlanned)
		}
		return errPlanned
	})
	if err != nil && strings.Contains(err.Error(), "changed while") {
		s.overtaken.Add(1)
	}
	return err
}
