package provider

import (
	"errors"
	"iter"

	"github.com/toolbatch/toolbatch/batch"
)

// An Assembler turns the events of one API into the calls of a [Response].
type Assembler[E any] interface {
	// Accept takes the next event. An error ends the response.
	Accept(*E) error
	// Verdict is asked when the events have run out. It returns nil if the
	// provider said that the response is complete.
	Verdict() error
}

// Consume passes each event to a and then to onEvent, which may be nil. It
// finishes the batch on every path, a panic included.
func Consume[E any](r *Response, a Assembler[E], events iter.Seq2[E, error], onEvent func(E) error) ([]batch.Result, error) {
	defer r.batch.Finish(errors.New("the stream's reader panicked")) // does nothing after r.Finish
	return r.Finish(read(r, a, events, onEvent))
}

func read[E any](r *Response, a Assembler[E], events iter.Seq2[E, error], onEvent func(E) error) error {
	var event E // the SDKs' events are large, so all share one allocation
	var err error
	for event, err = range events {
		if err == nil {
			err = a.Accept(&event)
		}
		if err == nil {
			err = r.advance()
		}
		if err == nil && onEvent != nil {
			err = onEvent(event)
		}
		if err != nil {
			return err
		}
	}
	return a.Verdict()
}

// A Stream is the event stream of Anthropic's and OpenAI's SDKs.
type Stream[E any] interface {
	Next() bool
	Current() E
	Err() error
	Close() error
}

// Events yields the events of s and then its error, if any. It closes s.
func Events[E any](s Stream[E]) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		defer s.Close()
		for s.Next() {
			if !yield(s.Current(), nil) {
				return
			}
		}
		if err := s.Err(); err != nil {
			var none E
			yield(none, err)
		}
	}
}
