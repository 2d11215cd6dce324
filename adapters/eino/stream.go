package einobatch

import (
	"context"
	"io"
	"math"
	"sync"

	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// stream runs a tool that returns a stream. Eino reads no stream until every
// call has returned one, and later calls wait for this one to end, so the job
// reads it into a buffer, and eino reads from there.
func (f format[T]) stream(j *job, tool toolFunc[*schema.StreamReader[T]]) (*schema.StreamReader[T], error) {
	buf := &buffer[T]{grown: make(chan struct{}, 1)}
	live := make(chan struct{})
	goLive := sync.OnceFunc(func() { close(live) }) // Options.Wrap may retry
	err := j.start(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		reader, err := tool(ctx, string(call.Args))
		if err != nil {
			return batch.Output{}, err
		}
		if !j.response.scheduler.holdStreams {
			goLive()
		}
		earlier := len(buf.chunks)
		err = buf.fill(ctx, reader)
		result, concatErr := f.concat(buf.chunks[earlier:])
		if err == nil {
			err = concatErr
		}
		return f.toOutput(result), err
	})
	if err != nil {
		return nil, err
	}
	select {
	case <-live:
	case <-j.ticket.Done():
	}
	select {
	case <-live:
		return buf.reader(j), nil
	default:
		output, err := j.outcome()
		return schema.StreamReaderFromArray([]T{f.toResult(output)}), err
	}
}

// A buffer holds the chunks of a stream, for one writer and one reader.
type buffer[T any] struct {
	grown chan struct{}

	mu     sync.Mutex
	chunks []T
}

// fill reads source to its end or, as eino does, to its first error.
func (b *buffer[T]) fill(ctx context.Context, source *schema.StreamReader[T]) error {
	defer source.Close()
	for {
		chunk, err := source.Recv()
		if err == io.EOF { //nolint:errorlint // to eino, a wrapped EOF is a failure
			return nil
		} else if err != nil {
			return err
		}
		b.mu.Lock()
		b.chunks = append(b.chunks, chunk)
		b.mu.Unlock()
		select {
		case b.grown <- struct{}{}:
		default:
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
	}
}

// reader yields the chunks as they come, and then the job's error, if it has one.
func (b *buffer[T]) reader(j *job) *schema.StreamReader[T] {
	read, finished, reported := 0, false, false
	return generate(func() (chunk T, err error) {
		for !reported {
			b.mu.Lock()
			unread := b.chunks[read:]
			b.mu.Unlock()
			switch {
			case len(unread) > 0:
				read++
				return unread[0], nil
			case finished:
				reported = true
				if _, err := j.outcome(); err != nil {
					return chunk, err
				}
			default:
				select {
				case <-b.grown:
				case <-j.ticket.Done():
					finished = true
				}
			}
		}
		return chunk, io.EOF
	})
}

// generate returns a stream whose Recv is next. It has no goroutine, which
// would be left behind when a failed node drops its streams without closing them.
func generate[T any](next func() (T, error)) *schema.StreamReader[T] {
	endless := schema.StreamReaderFromArray(make([]struct{}, math.MaxInt)) // takes no memory
	return schema.StreamReaderWithConvert(endless, func(struct{}) (T, error) { return next() })
}
