package fantasybatch_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	fantasybatch "github.com/toolbatch/toolbatch/adapters/fantasy"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

// slow is a script that takes a second after each call.
type slow struct {
	script
	// chat sends deltas, and the whole calls only at the end, as Chat Completions does.
	chat bool
	// change alters each whole call.
	change func(*fantasy.StreamPart)
}

func (s *slow) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	stream, err := s.script.Stream(ctx, call)
	parts := slices.Collect(stream)
	return func(yield func(fantasy.StreamPart) bool) {
		for _, part := range parts {
			if part.Type != fantasy.StreamPartTypeToolCall || !s.chat {
				continue
			}
			if !yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeToolInputStart, ID: part.ID, ToolCallName: part.ToolCallName}) ||
				!yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeToolInputDelta, ID: part.ID, Delta: part.ToolCallInput[:5]}) ||
				!yield(fantasy.StreamPart{Type: fantasy.StreamPartTypeToolInputDelta, ID: part.ID, Delta: part.ToolCallInput[5:]}) {
				return
			}
			time.Sleep(time.Second)
		}
		for _, part := range parts {
			if s.change != nil {
				s.change(&part)
			}
			if !yield(part) {
				return
			}
			if part.Type == fantasy.StreamPartTypeToolCall && !s.chat {
				time.Sleep(time.Second)
			}
		}
	}, err
}

func inBothShapes(t *testing.T, f func(t *testing.T, model *slow, log *relaytest.Log)) {
	for name, chat := range map[string]bool{"whole calls": false, "deltas": true} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { f(t, &slow{chat: chat}, relaytest.NewLog(time.Millisecond)) })
		})
	}
}

func stream(t *testing.T, model *slow, log *relaytest.Log, call fantasy.AgentStreamCall) (string, error) {
	agent, err := fantasybatch.NewAgent(model, log.Options(t), fantasy.WithTools(toolsOf(false, on(log))...))
	require.NoError(t, err)
	call.Prompt = "go"
	result, err := agent.Stream(t.Context(), call)
	if err != nil {
		return "", err
	}
	return result.Response.Content.Text(), nil
}

func TestReadsStartWhileTheResponseStreams(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = relaytest.Calls("Read a", "Edit b 1", "Read c", "Read b")
		got, err := stream(t, model, log, fantasy.AgentStreamCall{})
		require.NoError(t, err)
		assert.Equal(t, "a=|ok|c=|b=1", got)
		assert.Equal(t, []string{"0 Read a", "2 Read c", "4 Edit b", "4 Read b"}, log.Runs())
		assert.Len(t, log.Befores(), 4)
	})
}

func TestIdenticalEarlyCallsEachRunOnce(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = slices.Repeat(relaytest.Calls("Read a"), 3)
		got, err := stream(t, model, log, fantasy.AgentStreamCall{})
		require.NoError(t, err)
		assert.Equal(t, "a=|a=|a=", got)
		assert.Equal(t, []string{"0 Read a", "1 Read a", "2 Read a"}, log.Runs())
	})
}

func TestNothingStartsEarlyFromADoubtfulCallOn(t *testing.T) {
	for _, doubtful := range []string{`{path: 'b', text: '1'}`, `{"text":"no path"}`} {
		inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
			model.calls = relaytest.Calls("Read a", "Edit", "Read b")
			model.calls[1].Args = []byte(doubtful)
			_, err := stream(t, model, log, fantasy.AgentStreamCall{})
			require.NoError(t, err)
			assert.Subset(t, []string{"0 Read a", "3 Edit b", "3 Read b"}, log.Runs())
			assert.Subset(t, log.Runs(), []string{"0 Read a", "3 Read b"})
			assert.Len(t, log.Befores(), len(log.Runs()))
		})
	}
}

func TestInactiveToolDoesNotStartEarly(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = relaytest.Calls("Read a")
		_, err := stream(t, model, log, fantasy.AgentStreamCall{ActiveTools: []string{"Edit"}})
		require.NoError(t, err)
		assert.Equal(t, []string{"1 Read a"}, log.Runs(), "fantasy runs it all the same")
	})
}

func TestCallThatACallbackRefusesNeverRuns(t *testing.T) {
	refuse := func(id string) error {
		if id == "1" {
			return errNo
		}
		return nil
	}
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = relaytest.Calls("Read a", "Read b")
		_, err := stream(t, model, log, fantasy.AgentStreamCall{OnToolCall: func(c fantasy.ToolCallContent) error { return refuse(c.ToolCallID) }})
		require.ErrorIs(t, err, errNo)
		if !model.chat && !fantasybatch.ErrorsAreResults() { // later versions call OnToolCall only at the end
			assert.Equal(t, []string{"0 Read a"}, log.Runs())
		}
		assert.Subset(t, []string{"0 Read a", "2 Read a"}, log.Runs())
	})
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = relaytest.Calls("Read a", "Read b")
		_, err := stream(t, model, log, fantasy.AgentStreamCall{OnChunk: func(part fantasy.StreamPart) error { return refuse(part.ID) }})
		require.ErrorIs(t, err, errNo)
		assert.Equal(t, []string{"0 Read a"}, log.Runs())
	})
}

func TestEarlyResultOfAnotherCallIsNotHandedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := &slow{script: script{calls: relaytest.Calls("Read a")}, chat: true}
		model.change = func(part *fantasy.StreamPart) { part.ToolCallInput = `{"path":"b"}` }
		got, err := stream(t, model, relaytest.NewLog(0), fantasy.AgentStreamCall{})
		require.NoError(t, err)
		assert.Equal(t, "b=", got)
	})
}

func TestStreamThatBreaksOffCancelsItsReadsAndChangesNothing(t *testing.T) {
	for _, s := range []script{{breaks: []error{errNo}}, {reason: fantasy.FinishReasonLength}} {
		inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
			model.script, log.Delay = s, time.Hour
			model.calls = relaytest.Calls("Read a", "Edit b 1")
			_, _ = stream(t, model, log, fantasy.AgentStreamCall{})
			assert.Equal(t, []string{"0 Read a"}, log.Runs())
			assert.LessOrEqual(t, log.Seconds(), 3)
		})
	}
}

func TestRetryStartsAfresh(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls, model.breaks = relaytest.Calls("Read a", "Edit a 1", "Read a"), []error{errRetry}
		got, err := stream(t, model, log, fantasy.AgentStreamCall{})
		require.NoError(t, err)
		assert.Equal(t, "a=|ok|a=1", got)
	})
}

func TestModelHasSeenOnlyWhatItWasGiven(t *testing.T) {
	for name, c := range map[string]struct {
		model script
		fails bool
		want  int
	}{
		"complete":       {want: 1},
		"cut off":        {model: script{reason: fantasy.FinishReasonLength}},
		"retried":        {model: script{breaks: []error{errRetry}}, want: 1},
		"a tool's error": {fails: true},
	} {
		inBothModes(t, func(t *testing.T, m mode) {
			seen, model := 0, &slow{script: c.model}
			model.calls = relaytest.Calls("Read a", "Edit a")
			tools := toolsOf(false, func(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
				if call.Name == "Read" {
					batch.OnSeen(ctx, func(batch.Result) { seen++ })
				} else if c.fails {
					return fantasy.ToolResponse{}, errNo
				}
				return fantasy.NewTextResponse("ok"), nil
			})
			agent, err := fantasybatch.NewAgent(model, relaytest.Options(t), fantasy.WithTools(tools...))
			require.NoError(t, err)
			_, _ = m(t.Context(), agent, nil)
			if c.fails && fantasybatch.ErrorsAreResults() {
				c.want = 1
			}
			assert.Equal(t, c.want, seen, name)
		})
	}
}

func TestReadWhoseArgumentsWereCutIsNotRepairedAndStarted(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = []batch.Call{{Name: "Read", Args: []byte(`{"path":"a`)}}
		_, err := stream(t, model, log, fantasy.AgentStreamCall{OnToolCall: func(fantasy.ToolCallContent) error { return nil }})
		require.NoError(t, err)
		assert.Empty(t, log.Befores())
	})
}

func TestEarlyReadsEndBeforeTheWaitForARetry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ended, retried := false, false
		opts := relaytest.Options(t)
		opts.OnEvent = func(e batch.Event) { ended = e.Type == batch.EventEnd }
		_, err := newAgent(t, relaytest.Calls("Read a"), on(newFiles()), opts).Stream(t.Context(), fantasy.AgentStreamCall{
			Prompt: "go", MaxRetries: new(1),
			OnStreamFinish: func(fantasy.Usage, fantasy.FinishReason, fantasy.ProviderMetadata) error { return errRetry },
			OnRetry: func(*fantasy.ProviderError, time.Duration) {
				retried = true
				assert.True(t, ended)
			},
		})
		require.Error(t, err)
		assert.True(t, retried)
	})
}

func TestStreamThatGoesOnAfterACancellationStartsNothing(t *testing.T) {
	inBothShapes(t, func(t *testing.T, model *slow, log *relaytest.Log) {
		model.calls = relaytest.Calls("Read a", "Read b", "Edit c 1")
		agent, err := fantasybatch.NewAgent(model, log.Options(t), fantasy.WithTools(toolsOf(false, on(log))...))
		require.NoError(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second/2)
		defer cancel()
		_, err = modes["Stream"](ctx, agent, nil)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, []string{"0 Read a"}, log.Befores())
		assert.Equal(t, []string{"0 Read a"}, log.Runs())
	})
}
