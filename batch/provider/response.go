package provider

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	// MaxBytes bounds what one response may make an adapter keep. It is as much
	// as Anthropic takes back in a request. Past it, an adapter returns the results
	// and [ErrTooLarge], but no messages.
	MaxBytes = 32 << 20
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
//
// Some gateways send a call twice. A call with the id, the name and the arguments
// of the last one that had that id is dropped. Calls without an id all run.
type Response struct {
	batch   *batch.Batch
	dialect Dialect
	waiting []*Call
	calls   []*Call          // sealed and not dropped: one for each result
	latest  map[string]*Call // by the id that it came with
	bytes   int
	held    bool
	paused  bool
}

// NewResponse returns a Response that feeds b, and finishes it.
func NewResponse(b *batch.Batch, dialect Dialect) *Response {
	return &Response{batch: b, dialect: dialect, latest: map[string]*Call{}}
}

// Keep accounts for n more bytes that the adapter holds. Past [MaxBytes], the
// response fails at the end of the current event.
func (r *Response) Keep(n int) { r.bytes += n }

// Hold starts no further call until the response is known to be complete.
func (r *Response) Hold() { r.held = true }

// Open begins the next call in source order.
func (r *Response) Open(id, name string) *Call {
	r.Continued()
	return r.insert(len(r.waiting), id, name)
}

// OpenAfter begins a call right after another, which must not have started. It
// serves an API in which one item can turn out to hold several calls.
func (r *Response) OpenAfter(earlier *Call, id, name string) *Call {
	at := len(r.waiting)
	for r.waiting[at-1] != earlier {
		at--
	}
	return r.insert(at, id, name)
}

func (r *Response) insert(at int, id, name string) *Call {
	c := &Call{ID: id, Name: name, response: r}
	r.waiting = slices.Insert(r.waiting, at, c)
	r.Keep(ItemBytes + len(id) + len(name))
	return c
}

// Continued notes that the model began something new, which shows that the
// call it had just ended was not ended by a token limit.
func (r *Response) Continued() {
	if n := len(r.waiting); n > 0 && r.waiting[n-1].ended {
		r.waiting[n-1].followed = true
	}
}

// Calls returns the call of each result, once the response is finished.
func (r *Response) Calls() []*Call { return r.calls }

// advance starts the calls that have become certain.
func (r *Response) advance() error {
	if r.bytes > MaxBytes {
		return ErrTooLarge
	}
	for !r.held && len(r.waiting) > 0 && (r.waiting[0].dropped || r.waiting[0].certain()) {
		r.addNext()
	}
	return nil
}

func (r *Response) addNext() {
	if c := r.sealNext(); !c.dropped && c.rejection == nil {
		r.batch.Add(c.forBatch())
	}
}

// sealNext gives the first waiting call its final id and place, or drops it.
func (r *Response) sealNext() *Call {
	c := r.waiting[0]
	r.waiting, c.sealed = r.waiting[1:], true
	if c.dropped {
		return c
	}
	if earlier := r.latest[c.ID]; earlier != nil && c.same(earlier) {
		c.index, c.dropped = earlier.index, true
		r.latest[c.ID] = c
		return c
	}
	r.identify(c)
	c.index = len(r.calls)
	r.calls = append(r.calls, c)
	return c
}

// identify replaces an id that the API would refuse.
func (r *Response) identify(c *Call) {
	taken := r.latest[c.ID] != nil
	if c.ID != "" {
		r.latest[c.ID] = c
	}
	if taken || c.ID == "" && !r.dialect.OptionalID || !allows(r.dialect.ID, c.ID) {
		// Random, since Anthropic wants ids unique in a whole conversation.
		// Nine letters and digits are the only form that Mistral takes.
		c.ID = rand.Text()[:9]
	}
}

// Finish finishes the batch and returns a result for each call. err is nil if
// the provider says that the response is complete, which the calls may belie.
// Otherwise a call that had not reached the batch is skipped, and has no events.
func (r *Response) Finish(err error) ([]batch.Result, error) {
	if err == nil {
		err = r.check()
	}
	for err == nil && len(r.waiting) > 0 {
		r.addNext()
	}
	ran := slices.Clone(r.batch.Finish(err))
	err = r.settle(ran, err)
	results := r.pair(ran)
	for len(r.waiting) > 0 {
		if c := r.sealNext(); !c.dropped {
			results = append(results, c.skipped(err))
		}
	}
	return results, err
}

// pair returns the result of each sealed call. It counts from the end of the
// batch's results, since the host may have added calls first.
func (r *Response) pair(ran []batch.Result) []batch.Result {
	results := make([]batch.Result, len(r.calls))
	for i, c := range slices.Backward(r.calls) {
		switch {
		case c.rejection != nil:
			results[i] = batch.Result{Call: c.forBatch(), Status: batch.StatusRejected, Err: c.rejection}
		case len(ran) > 0:
			results[i], ran = ran[len(ran)-1], ran[:len(ran)-1]
		}
	}
	return results
}

func (c *Call) skipped(cause error) batch.Result {
	why := "not run: %w"
	if !c.certain() {
		why = "not run, since its arguments did not arrive whole: %w"
	}
	call := c.forBatch()
	if !c.wellFormed() {
		call.Args = bytes.Clone(c.text) // as it arrived, never made up
	}
	return batch.Result{Call: call, Status: batch.StatusSkipped, Err: fmt.Errorf(why, cause)}
}

func (r *Response) check() error {
	if r.bytes > MaxBytes {
		return ErrTooLarge
	}
	for _, c := range r.waiting {
		switch {
		case c.dropped:
		case !c.ended || c.scan.Unclosed(): // some servers report a normal end after the token limit
			return fmt.Errorf("%w inside a call of %.100q", ErrTruncated, c.Name)
		case c.Name == "":
			return errors.New("the response has a call with no name")
		}
	}
	return nil
}
