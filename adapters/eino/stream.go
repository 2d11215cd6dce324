package einobatch

import (
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// streamed is the kind of tool that returns a stream. Eino reads no stream until
// every call has returned one, and later calls wait for this one to end, so the
// job reads it into a buffer, and eino reads from there.
type streamed[T any] struct{ format[T] }

// Output reads source to its end or, as eino does, to its first error.
func (k streamed[T]) Output(ctx context.Context, j *job, source *schema.StreamReader[T]) (batch.Output, error) {
	defer source.Close()
	var chunks []T
	var err error
	for err == nil {
		var chunk T
		if chunk, err = source.Recv(); err == nil {
			chunks = append(chunks, chunk)
			j.chunks.add(k.toOutput(chunk))
			err = context.Cause(ctx)
		}
	}
	result, concatErr := k.concat(chunks)
	if err == io.EOF { //nolint:errorlint // to eino, a wrapped EOF is a failure
		err = concatErr
	}
	return k.toOutput(result), err
}

// Answer waits for the first chunk, since eino takes an interrupt only in place of the stream.
func (k streamed[T]) Answer(r *response, j *job) (*schema.StreamReader[T], error) {
	if !r.scheduler.holdStreams {
		if _, streaming := j.chunks.wait(0, j.ticket.Done()); streaming && !j.isDone() {
			return k.live(r, j, r.scheduler.liveBytes(len(r.jobs))), nil
		}
	}
	result, err := r.outcome(j)
	if errors.Is(err, adk.ErrStreamCanceled) {
		return k.live(r, j, -1), nil // eino looks for this one inside the stream
	}
	if err != nil {
		return nil, err
	}
	return k.Whole(result), nil
}

func (k streamed[T]) live(r *response, j *job, room int) *schema.StreamReader[T] {
	live := &liveStream{r: r, j: j, room: room, fit: k.fit}
	return generate(func() (chunk T, err error) {
		output, err := live.next()
		if err != nil {
			return chunk, err
		}
		return k.toResult(output), nil
	})
}

func (k streamed[T]) Whole(result batch.Result) *schema.StreamReader[T] {
	return schema.StreamReaderFromArray([]T{k.toResult(k.fit(result))})
}

func (j *job) isDone() bool {
	select {
	case <-j.ticket.Done():
		return true
	default:
		return false
	}
}

// A liveStream passes on a tool's chunks for as long as the budget is sure to keep
// them, and then, in one chunk, the rest of what the model is to be told.
type liveStream struct {
	r   *response
	j   *job
	fit func(batch.Result) batch.Output

	room  int // bytes that may yet be passed on
	count int // chunks that have been
	sent  strings.Builder
	ended bool
}

func (s *liveStream) next() (batch.Output, error) {
	if s.ended {
		return batch.Output{}, io.EOF
	}
	chunk, more := s.j.chunks.wait(s.count, s.j.ticket.Done())
	if more && len(chunk.Text) <= s.room && !hasMedia(toolResultOf(chunk).Parts) {
		s.count, s.room = s.count+1, s.room-len(chunk.Text)
		s.sent.WriteString(chunk.Text)
		return chunk, nil
	}
	s.ended = true
	result := s.r.await(s.j)
	if result.Status == batch.StatusPaused {
		return batch.Output{}, latePause(s.j, result)
	}
	if err := failure(result); err != nil {
		return batch.Output{}, err
	}
	output, sent := s.fit(result), s.sent.String()
	if rest, ok := strings.CutPrefix(output.Text, sent); ok {
		output.Text = rest
	} else if rest, ok := strings.CutPrefix(result.Text(), sent); ok {
		output.Text = rest // what was passed on is not UTF-8, which fit has mended
	} else if !more && result.Err == nil {
		output.Text = "" // Options.Wrap has changed the text, all of which was passed on
	}
	if output.Text == "" && !hasMedia(toolResultOf(output).Parts) {
		return batch.Output{}, io.EOF
	}
	return output, nil
}

// latePause returns the error for a call that paused after its first chunk.
func latePause(j *job, result batch.Result) error {
	if err := j.noted().interrupt; err != nil {
		return err
	}
	return errors.New("einobatch: a streaming tool cannot pause after its first chunk: " + result.Err.Error())
}

// generate returns a stream whose Recv is next. It has no goroutine, which
// would be left behind when a failed node drops its streams without closing them.
func generate[T any](next func() (T, error)) *schema.StreamReader[T] {
	endless := schema.StreamReaderFromArray(make([]struct{}, math.MaxInt)) // takes no memory
	return schema.StreamReaderWithConvert(endless, func(struct{}) (T, error) { return next() })
}
