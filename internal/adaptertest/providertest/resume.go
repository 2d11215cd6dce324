package providertest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

// Stored returns messages as a host loads them that has stored each one's JSON.
func Stored[M any](messages []M, load func(json.RawMessage) M) []M {
	var loaded []M
	for _, message := range messages {
		text, err := json.Marshal(message)
		if err != nil {
			panic(err)
		}
		loaded = append(loaded, load(text))
	}
	return loaded
}

// pausing returns a trial that pauses the calls of the named tools.
func (api API) pausing(names ...string) *Trial {
	tr := api.Trial()
	tr.Options.Before = func(_ context.Context, call *batch.Call) error {
		if slices.Contains(names, call.Name) {
			return batch.ErrPause
		}
		return nil
	}
	return tr
}

func (tr *Trial) journaled(t *testing.T, journal io.Writer, frames ...string) Outcome {
	b := tr.begin(t.Context(), t)
	b.Journal(journal)
	return tr.API.Stream(t.Context(), streamFromMemory(frames...), b, nil)
}

func (tr *Trial) resume(t *testing.T, journal *bytes.Buffer, earlier ...Outcome) Outcome {
	b, err := tr.executor(t).Resume(t.Context(), bytes.NewReader(journal.Bytes()))
	require.NoError(t, err)
	b.Journal(journal)
	return tr.API.Resume(b, earlier...)
}

// Pauses checks that a response whose calls of the named tools pause, one tool
// after another and each time on a new executor, runs the same calls and leads to
// the same request as one that never pauses.
func (api API) Pauses(t *testing.T, frames []string, names ...string) {
	want := api.Trial().Stream(t, frames...)
	var journal bytes.Buffer
	tr := api.pausing(names...)
	outcomes := []Outcome{tr.journaled(t, &journal, frames...)}
	ran := tr.Ran()
	for i := range names {
		last := outcomes[i]
		require.NoError(t, last.Err)
		require.True(t, last.Paused && !last.More)
		pairing, err := api.Parse(api.next(t, outcomes...))
		require.NoError(t, err)
		require.Equal(t, want.Calls, pairing.Calls)
		require.Empty(t, pairing.Answers)

		tr = api.pausing(names[i+1:]...)
		outcomes = append(outcomes, tr.resume(t, &journal, outcomes...))
		ran = append(ran, tr.Ran()...)
	}
	last := outcomes[len(names)]
	require.NoError(t, last.Err)
	assert.True(t, last.More && !last.Paused)
	assert.ElementsMatch(t, want.Ran(), ran)
	assert.JSONEq(t, string(want.Request), string(api.next(t, outcomes...)))
}

func (api API) paused(t *testing.T) {
	id := "d"
	if api.OptionalIDs {
		id = ""
	}
	script := Script{Text: usual.Text, Calls: []Call{write, {ID: id, Name: "Deploy"}, read, read, {ID: "m", Name: "Mail"}}}
	api.Pauses(t, api.Frames(script), "Deploy", "Mail")

	var journal bytes.Buffer
	api.pausing("Deploy").journaled(t, &journal, api.Frames(script)...)
	other := api.pausing("Write").journaled(t, io.Discard, api.Frames(usual)...)
	assert.ErrorIs(t, api.Trial().resume(t, &journal, other).Err, provider.ErrOtherTurn)
}

func (api API) crashed(t *testing.T) {
	var journal bytes.Buffer
	tr := api.Trial()
	var atCrash []byte
	tr.Tool = func(_ context.Context, call batch.Call) (batch.Output, error) {
		if call.Name == "Write" { // the last call, so nothing else is writing
			atCrash = bytes.Clone(journal.Bytes())
		}
		return batch.Output{Text: call.Name}, nil
	}
	tr.journaled(t, &journal, api.Frames(usual)...)

	tr = api.Trial()
	tr.Outcome = tr.resume(t, bytes.NewBuffer(atCrash))
	require.NoError(t, tr.check(t).Err)
	assert.Empty(t, tr.Ran())
	assert.JSONEq(t, write.Arguments(), string(tr.Calls[1].Args))
	assert.Equal(t, batch.StatusAbandoned, tr.Results[1].Status)
	assert.Equal(t, []Answer{{ID: "r", Text: "Read"}, {ID: "w", Text: tr.Results[1].Text(), Failed: true}}, tr.Answers)
}

func (api API) brokenPause(t *testing.T) {
	tr, asked := api.Trial(), make(chan struct{})
	tr.Options.Before = func(context.Context, *batch.Call) error {
		defer close(asked)
		return batch.ErrPause
	}
	head, _ := api.throughRead()
	left := len(head)
	tr.stream(t.Context(), t, streamFromMemory(head...), func() error {
		if left--; left == 0 {
			await(t, asked)
		}
		return nil
	})
	require.ErrorIs(t, tr.Err, io.ErrUnexpectedEOF)
	assert.False(t, tr.Paused)
	assert.Equal(t, batch.StatusSkipped, tr.Results[0].Status)
}

func (api API) lostJournal(t *testing.T) {
	reader, journal := io.Pipe()
	require.NoError(t, reader.Close())
	outcome := api.pausing("Read").journaled(t, journal, api.Frames(usual)...)
	assert.True(t, outcome.Paused)
	assert.ErrorIs(t, outcome.Err, io.ErrClosedPipe)
}
