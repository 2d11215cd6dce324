package batch_test

import (
	"context"
	"fmt"
	"log"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/batch"
)

func TestAHandlerNeedsNoMutex(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		seen, inside := map[batch.EventType]int{}, 0
		exec := r.executor(batch.Options{OnEvent: func(e batch.Event) {
			inside++
			time.Sleep(ms)
			seen[e.Type] += inside
			inside--
		}})
		var batches sync.WaitGroup
		for range 2 {
			batches.Go(func() { exec.Run(t.Context(), reads(8)) })
		}
		batches.Wait()
		assert.Equal(t, map[batch.EventType]int{
			batch.EventBegin: 2, batch.EventAdded: 16, batch.EventPreparing: 16, batch.EventRunning: 16,
			batch.EventFinished: 16, batch.EventComplete: 2, batch.EventEnd: 2,
		}, seen)
	})
}

func TestEventsSayWhenAndWhyEachCallWaits(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.On("holder").Takes(50 * ms)
		r.start(t.Context(), batch.Options{}, read("holder", "a"))
		began, story := time.Now(), map[int][]string{}
		b := r.executor(batch.Options{Policy: batch.Paths, OnEvent: func(e batch.Event) {
			line := fmt.Sprint(e.Time.Sub(began), " ", e.Type)
			for _, wait := range e.Waits {
				line += fmt.Sprint(" ", wait.Cause, wait.Calls)
			}
			story[e.Index] = append(story[e.Index], line)
		}}).Begin(t.Context())
		r.On("read").Takes(20 * ms)
		b.Add(read("read", "a"))
		b.Add(edit("edit", "a"))
		time.Sleep(10 * ms)
		b.Finish(nil)
		assert.Equal(t, map[int][]string{
			-1: {"0s begin", "10ms complete", "50ms end"},
			0:  {"0s added", "0s preparing", "0s running", "20ms finished"},
			1:  {"0s added", "0s preparing", "0s waiting path[0] response[]", "20ms waiting lock[]", "50ms running", "50ms finished"},
		}, story)
	})
}

func TestEventsOfADelegateNameItsCall(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var parent, named batch.Position
		child := r.executor(batch.Options{OnEvent: func(e batch.Event) { named = e.Parent }})
		r.then("task", func(ctx context.Context, call batch.Call) {
			bound, _ := batch.Bound(ctx, call)
			parent = bound.Position
			child.Run(batch.Detach(ctx), reads(1))
		})
		r.run(batch.Options{}, read("first", "a"), task("task"))
		assert.Equal(t, 1, parent.Index)
		assert.Equal(t, parent, named)
	})
}

func TestAHandlerThatPanicsIsLoggedAndGetsTheOtherEvents(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	inBubble(t, func(t *testing.T, r *rig) {
		var last batch.EventType
		results := r.run(batch.Options{OnEvent: func(e batch.Event) {
			switch last = e.Type; last {
			case batch.EventAdded:
				panic("boom")
			case batch.EventRunning:
				runtime.Goexit()
			}
		}}, reads(1)...)
		assert.NoError(t, results[0].Err)
		assert.Equal(t, batch.EventEnd, last)
		assert.Contains(t, logged.String(), "boom")
	})
}

func TestAStuckHandlerDoesNotOutlastCancellation(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		stuck := make(chan struct{})
		defer close(stuck)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		began := time.Now()
		results := r.executor(batch.Options{OnEvent: func(batch.Event) { <-stuck }}).Run(ctx, reads(1))
		assert.NoError(t, results[0].Err)
		assert.Equal(t, 6*time.Second, time.Since(began))
	})
}
