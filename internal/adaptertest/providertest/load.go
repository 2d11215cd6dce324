package providertest

import (
	"context"
	"encoding/json"
	"iter"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// Fuzz checks on any stream what a [Trial] checks on each. The input picks
// frames from the scripts and from extra, so that most streams get past the
// SDK's decoder, and adds one of its own.
func Fuzz(f *testing.F, api API, extra ...string) {
	var frames []string
	for _, script := range []Script{
		usual,
		{Calls: []Call{{Name: "List"}, {ID: "r", Name: "Bash", Path: "x", Cut: InsideArguments}}, Ending: TokenLimit},
		{Ending: Filtered},
	} {
		var picks []byte
		for _, frame := range api.Frames(script) {
			picks, frames = append(picks, byte(len(frames)+1)), append(frames, frame)
		}
		f.Add(picks, "")
	}
	frames = append(frames, extra...)
	for i, frame := range frames {
		f.Add([]byte{1, 2, 0, byte(i + 1)}, frame)
	}
	f.Fuzz(func(t *testing.T, picks []byte, own string) {
		choices := append([]string{strings.ToValidUTF8(own, "?")}, frames...)
		var stream []string
		for _, pick := range picks[:min(len(picks), 64)] {
			stream = append(stream, choices[int(pick)%len(choices)])
		}
		api.Trial().stream(t.Context(), t, streamFromMemory(stream...), nil)
	})
}

// A Pipeline is an adapter apart from its SDK's decoder.
type Pipeline[E any] struct {
	API API
	// Decode makes a request with the SDK alone.
	Decode func(context.Context, Endpoint) iter.Seq2[E, error]
	// Consume is the adapter.
	Consume func(*batch.Batch, iter.Seq2[E, error]) ([]batch.Result, error)
}

// decode returns the events of frames, decoding equal frames once.
func (p Pipeline[E]) decode(t testing.TB, frames []string) []*E {
	var events []*E
	known := map[string]*E{}
	for _, frame := range frames {
		if known[frame] == nil {
			known[frame] = new(E)
			_, data, _ := strings.Cut(frame, "data: ")
			require.NoError(t, json.Unmarshal([]byte(data), known[frame]))
		}
		events = append(events, known[frame])
	}
	return events
}

func sequence[E any](events []*E) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		for _, event := range events {
			if !yield(*event, nil) {
				return
			}
		}
	}
}

func idleExecutor(t testing.TB) *batch.Executor {
	idle := func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{Text: "ok"}, nil }
	exec, err := batch.New(idle, &batch.Options{Tools: map[string]batch.Tool{"Read": batch.Always(batch.KindRead)}})
	require.NoError(t, err)
	return exec
}

// Endless checks that a stream which repeats the last of frames is given up.
func (p Pipeline[E]) Endless(t *testing.T, frames ...string) {
	events := p.decode(t, frames)
	_, err := p.Consume(idleExecutor(t).Begin(t.Context()), func(yield func(E, error) bool) {
		for i := range len(events) + provider.MaxBytes/provider.ItemBytes {
			if !yield(*events[min(i, len(events)-1)], nil) {
				return
			}
		}
		t.Error("the adapter was still reading")
	})
	require.ErrorIs(t, err, provider.ErrTooLarge)
}

// Benchmark times the adapter on decoded events ("own"), with an executor whose
// tools do nothing. Its peers are the SDK reading the same stream from memory
// ("sdk") and the two together through the public function ("both").
func (p Pipeline[E]) Benchmark(b *testing.B) {
	large := func(n int) []Call {
		return []Call{{ID: "w", Name: "Write", Path: "a", Content: strings.Repeat("x", n)}}
	}
	for _, c := range []struct {
		name   string
		script Script
		peers  bool
	}{
		{"two-calls", usual, true},
		{"args-100KB", Script{Calls: large(100_000)}, false},
		{"args-1MB", Script{Calls: large(1_000_000)}, true},
		{"args-10MB", Script{Calls: large(10_000_000)}, false},
		{"text-1MB", Script{Text: strings.Repeat("x", 1_000_000)}, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			frames, exec := p.API.Frames(c.script), idleExecutor(b)
			events, e := sequence(p.decode(b, frames)), streamFromMemory(frames...)
			time := func(name string, run func(context.Context) error) {
				b.Run(name, func(b *testing.B) {
					b.ReportAllocs()
					for b.Loop() {
						require.NoError(b, run(b.Context()))
					}
				})
			}
			time("own", func(ctx context.Context) error {
				_, err := p.Consume(exec.Begin(ctx), events)
				return err
			})
			if !c.peers {
				return
			}
			time("sdk", func(ctx context.Context) (err error) {
				for _, err = range p.Decode(ctx, e) {
				}
				return err
			})
			time("both", func(ctx context.Context) error { return p.API.Stream(ctx, e, exec.Begin(ctx), nil).Err })
		})
	}
}
