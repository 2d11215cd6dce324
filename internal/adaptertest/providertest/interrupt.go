package providertest

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// throughRead returns the frames up to the first one that mentions the write.
func (api API) throughRead() (head, tail []string) {
	frames := api.Frames(usual)
	for i, frame := range frames {
		if strings.Contains(frame, `"Write"`) {
			return frames[:i], frames[i:]
		}
	}
	panic("the frames have no write")
}

// signalling returns a trial whose read closes the channel.
func (api API) signalling() (*Trial, chan struct{}) {
	tr, started := api.Trial(), make(chan struct{})
	tr.Tool = func(_ context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == "Read" {
			close(started)
		}
		return batch.Output{Text: "done"}, nil
	}
	return tr, started
}

func await(t *testing.T, started <-chan struct{}) {
	select {
	case <-started:
	case <-time.After(20 * time.Second):
		t.Error("the read did not start while the stream was open")
	}
}

func (api API) earlyRead(t *testing.T) {
	tr, started := api.signalling()
	head, tail := api.throughRead()
	events := 0
	tr.stream(t.Context(), t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		send(w, head...)
		await(t, started)
		send(w, tail...)
	}), func() error { events++; return nil })
	require.NoError(t, tr.Err)
	assert.Len(t, tr.Ran(), 2)
	assert.Equal(t, len(head)+len(tail), events)
}

// broken ends the stream at and inside each frame, cleanly and by a reset.
func (api API) broken(t *testing.T) {
	frames := api.Frames(usual)
	for i, frame := range frames {
		for _, reset := range []bool{false, true} {
			for _, part := range []string{"", frame[:len(frame)/2]} {
				tr := api.Trial().stream(t.Context(), t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
					send(w, strings.Join(frames[:i], ""), part)
					if reset {
						panic(http.ErrAbortHandler)
					}
				}), nil)
				require.Error(t, tr.Err, "cut at frame %d", i)
				if part == "" {
					require.ErrorIs(t, tr.Err, io.ErrUnexpectedEOF)
				}
				for j, call := range tr.Added() {
					require.JSONEq(t, usual.Calls[j].Arguments(), string(call.Args))
				}
			}
		}
	}
}

func (api API) canceled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	tr, started := api.signalling()
	head, _ := api.throughRead()
	tr.stream(ctx, t, serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		send(w, head...)
		await(t, started)
		cancel()
		<-r.Context().Done()
	}), nil)
	require.ErrorIs(t, tr.Err, context.Canceled)
	assert.Equal(t, []Answer{{ID: "r", Text: "done"}}, tr.Answers)

	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	tr = api.Trial()
	tr.Tool = func(context.Context, batch.Call) (batch.Output, error) {
		cancel()
		return batch.Output{Text: "done"}, nil
	}
	tr.stream(ctx, t, streamFromMemory(api.Frames(Script{Calls: []Call{write, read}})...), nil)
	require.NoError(t, tr.Err)
	assert.Equal(t, Answer{ID: "w", Text: "done"}, tr.Answers[0])
	assert.Equal(t, batch.StatusCanceled, tr.Results[1].Status)
	assert.True(t, tr.Answers[1].Failed)
}

func (api API) handlerStops(t *testing.T) {
	frames, stop := api.Frames(usual), errors.New("stop")
	for _, panics := range []bool{false, true} {
		left, closed := len(frames), make(chan struct{})
		e := serve(t, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			send(w, frames...)
			<-r.Context().Done()
			close(closed)
		})
		tr := api.Trial()
		run := func() {
			tr.stream(t.Context(), t, e, func() error {
				if left--; left > 0 {
					return nil
				} else if panics {
					panic(stop)
				}
				return stop
			})
		}
		if panics {
			require.PanicsWithValue(t, stop, run)
			assert.True(t, tr.ended)
			assert.NotContains(t, strings.Join(tr.Ran(), ""), "Write")
		} else {
			run()
			require.ErrorIs(t, tr.Err, stop)
			assert.Len(t, tr.Answers, 2)
		}
		<-closed
	}
}

func (api API) refused(t *testing.T) {
	tr := api.Trial().stream(t.Context(), t, serve(t, func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"code":400,"message":"bad request"}}`, http.StatusBadRequest)
	}), nil)
	require.ErrorContains(t, tr.Err, "400")
	assert.False(t, tr.More)
}
