package provider

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	// MaxBytes bounds what one response may make an adapter keep.
	MaxBytes = 64 << 20
	// ItemBytes is charged for each call, block or part, so that empty ones are bounded too.
	ItemBytes = 1 << 10
)

// The ways in which a response falls short.
var (
	ErrTruncated = errors.New("the response was cut off")
	ErrAborted   = errors.New("the provider aborted the response")
	ErrNoEnd     = fmt.Errorf("the response has no end: %w", io.ErrUnexpectedEOF)
	ErrTooLarge  = fmt.Errorf("the response is over the limit of %d MiB", MaxBytes>>20)
)

// Truncated returns the error for a response that a token limit ended.
func Truncated[S ~string](reason S) error { return fmt.Errorf("%w (%q)", ErrTruncated, reason) }

// Aborted returns the error for a response that the provider gave up.
func Aborted[S ~string](reason S) error { return fmt.Errorf("%w (%q)", ErrAborted, reason) }

// A Response collects the calls of one model response, and hands each to a
// batch as soon as it and all earlier ones are certainly complete.
type Response struct {
	batch  *batch.Batch
	calls  []*Call
	added  int // calls before this one are in the batch
	ids    map[string]bool
	bytes  int
	paused bool
}

// NewResponse returns a Response that feeds b, and finishes it.
func NewResponse(b *batch.Batch) *Response {
	return &Response{batch: b, ids: map[string]bool{}}
}

// Keep accounts for n more bytes that the adapter holds. Past [MaxBytes], the
// response fails at the end of the current event.
func (r *Response) Keep(n int) { r.bytes += n }

// Pause starts no further call until the response is known to be complete.
func (r *Response) Pause() { r.paused = true }

// Open begins the next call in source order.
func (r *Response) Open(id, name string) *Call {
	r.Continued()
	c := &Call{ID: id, Name: name, response: r, index: len(r.calls)}
	r.calls = append(r.calls, c)
	r.Keep(ItemBytes + len(id) + len(name))
	return c
}

// Continued notes that the model began something new, which shows that the
// call it had just ended was not ended by a token limit.
func (r *Response) Continued() {
	if n := len(r.calls); n > 0 && r.calls[n-1].ended {
		r.calls[n-1].followed = true
	}
}

// Calls returns the calls in source order.
func (r *Response) Calls() []*Call { return r.calls }

// advance starts the calls that have become certain.
func (r *Response) advance() error {
	if r.bytes > MaxBytes {
		return ErrTooLarge
	}
	for !r.paused && r.added < len(r.calls) && r.calls[r.added].certain() {
		r.addNext()
	}
	return nil
}

func (r *Response) addNext() {
	r.batch.Add(r.seal(r.calls[r.added]))
	r.added++
}

// seal gives the call its final id, and returns it as the executor takes it.
func (r *Response) seal(c *Call) batch.Call {
	if c.ID == "" && !c.OptionalID || r.ids[c.ID] {
		// Random, since Anthropic wants ids unique in a whole conversation.
		// Nine letters and digits are the only form that Mistral takes.
		c.ID = rand.Text()[:9]
	}
	if c.ID != "" {
		r.ids[c.ID] = true
	}
	c.sealed = true
	name := c.Name
	if c.Namespace != "" {
		name = c.Namespace + "." + name
	}
	return batch.Call{ID: c.ID, Name: name, Args: c.arguments()}
}

// Finish finishes the batch and returns a result for each call. err is nil if
// the provider says that the response is complete, which the calls may belie.
func (r *Response) Finish(err error) ([]batch.Result, error) {
	if err == nil {
		err = r.check()
	}
	for err == nil && r.added < len(r.calls) {
		r.addNext()
	}
	results := r.batch.Finish(err)
	results = results[len(results)-r.added:] // the host may have added calls first
	for _, c := range r.calls[r.added:] {
		why := "not run: %w"
		if !c.certain() {
			why = "not run, since its arguments did not arrive whole: %w"
		}
		call := r.seal(c)
		if !c.wellFormed() {
			call.Args = bytes.Clone(c.text) // as it arrived, never made up
		}
		results = append(results, batch.Result{Call: call, Status: batch.StatusSkipped, Err: fmt.Errorf(why, err)})
	}
	return results, err
}

func (r *Response) check() error {
	if r.bytes > MaxBytes {
		return ErrTooLarge
	}
	for _, c := range r.calls[r.added:] {
		// Some servers report a normal end after the token limit.
		if !c.ended || c.scan.unclosed() {
			return fmt.Errorf("%w inside a call of %q", ErrTruncated, c.Name)
		}
		if c.Name == "" {
			return errors.New("the response has a call with no name")
		}
	}
	return nil
}
