package fantasybatch_test

import (
	"context"
	"errors"
	"strings"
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

var (
	errNo    = errors.New("no")
	errRetry = &fantasy.ProviderError{StatusCode: 503, Message: "overloaded"}
)

func TestBeforeRejectsRewritesAndStops(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		opts := relaytest.Options(t)
		opts.Before = func(ctx context.Context, call *batch.Call) error {
			if call.ID == "3" {
				call.Name = "gone"
			}
			return relaytest.Meddle(ctx, call)
		}
		calls := relaytest.Calls("Edit a 0", "Edit b 1", "Edit a 2", "Read a", "Edit a 4", "Edit a 5")
		calls[4].Args = []byte(`{path: "a"}`) // the stop outlasts a repair
		assert.Equal(t, "!no|ok|a=1|!tool not found: gone"+strings.Repeat("|!not run: the batch was stopped", 2),
			m.answer(t, newAgent(t, calls, on(newFiles()), opts)))
	})
}

func TestRepairedAndRefusedCallsKeepTheOrder(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		calls := relaytest.Calls("unknown", "Edit a 1", "Edit", "Edit", "Read a", "Edit a 3", "Read a", "unknown")
		calls[2].Args = []byte(`{path: 'a', text: '2'}`)
		calls[3].Args = []byte(`{"text":"x"}`)
		unknown := "!tool not found: unknown. Available tools: Read, Edit"
		assert.Equal(t, unknown+"|ok|ok|!missing required parameter: path|a=12|ok|a=123|"+unknown,
			m.answer(t, newAgent(t, calls, on(newFiles()), nil)))
	})
}

func TestHostsRepairRunsOnceAndHoldsNothingUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		log, repairs := relaytest.NewLog(time.Second), 0
		repair := fantasy.WithRepairToolCall(func(_ context.Context, options fantasy.ToolCallRepairOptions) (*fantasy.ToolCallContent, error) {
			repairs++
			call := options.OriginalToolCall
			call.ToolName = strings.ReplaceAll(call.ToolName, "view", "Read")
			return &call, nil
		})
		calls := relaytest.Calls("Read a", "view b", "unknown", "Read c")
		got := modes["Generate"].answer(t, newAgent(t, calls, on(log), nil, repair))
		assert.Regexp(t, `^a=\|b=\|!tool not found.*\|c=$`, got)
		assert.Equal(t, []string{"0 Read a", "0 Read b", "0 Read c"}, log.Runs())
		assert.Equal(t, 2, repairs)
	})
}

func TestCutOffResponseRunsNothing(t *testing.T) {
	const whole, half = `{"path":"a","text":"2"}`, `{"path":"a","text":"func f() {}`
	for reason, last := range map[fantasy.FinishReason]string{
		fantasy.FinishReasonLength:        whole,
		fantasy.FinishReasonContentFilter: whole,
		fantasy.FinishReasonError:         whole,
		fantasy.FinishReasonUnknown:       whole,
		fantasy.FinishReasonOther:         whole,
		fantasy.FinishReasonToolCalls:     half, // what fantasy's OpenAI provider says at the token limit
	} {
		t.Run(string(reason), func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m mode) { assertCutOff(t, m, reason, last) })
		})
	}
	synctest.Test(t, func(t *testing.T) { assertCutOff(t, modes["Stream"], noFinish, whole) })
}

func assertCutOff(t *testing.T, m mode, reason fantasy.FinishReason, lastArgs string) {
	files, calls := newFiles(), relaytest.Calls("Edit a 1", "Edit")
	calls[1].Args = []byte(lastArgs)
	agent, err := fantasybatch.NewAgent(&script{calls: calls, reason: reason}, relaytest.Options(t), fantasy.WithTools(toolsOf(true, on(files))...))
	require.NoError(t, err)
	result, err := m(t.Context(), agent, nil)
	require.NoError(t, err)
	if messages := result.Steps[0].Messages; len(messages) > 1 || !fantasybatch.ErrorsAreResults() {
		// Later versions ask for no result after a bad finish.
		assert.Equal(t, 2, strings.Count(summary(messages[1]), "!not run: the response was cut off"))
	}
	assert.Empty(t, files.Text("a"))
}

func TestRetriedStepRunsItsCallsOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files, failed := newFiles(), false
		model := &script{calls: relaytest.EditEditRead(), breaks: []error{errRetry}}
		result, err := newAgent(t, nil, on(files), nil).Stream(t.Context(), fantasy.AgentStreamCall{
			Prompt:        "go",
			ModelProvider: func() fantasy.LanguageModel { return model },
			OnStreamFinish: func(fantasy.Usage, fantasy.FinishReason, fantasy.ProviderMetadata) error {
				if failed {
					return nil
				}
				failed = true
				return errRetry
			},
		})
		require.NoError(t, err)
		assert.Equal(t, "ok|ok|a=12", result.Response.Content.Text())
		assert.Equal(t, "12", files.Text("a"))
	})
}

func TestResponseThatFantasyDropsRunsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		files := newFiles()
		_, err := newAgent(t, relaytest.EditEditRead(), on(files), nil).Stream(t.Context(), fantasy.AgentStreamCall{
			Prompt: "go",
			OnToolCall: func(call fantasy.ToolCallContent) error {
				if call.ToolName == "Read" {
					return errNo
				}
				return nil
			},
		})
		require.ErrorIs(t, err, errNo)
		time.Sleep(time.Minute)
		assert.Empty(t, files.Text("a"))
	})
}

func TestToolsErrorHasTheEffectThatItHasInFantasy(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		var texts []string
		var errs []error
		for _, adapted := range []bool{false, true} {
			files := new(relaytest.Files)
			failSecond := func(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
				if call.ID == "1" {
					return fantasy.ToolResponse{}, errNo
				}
				return on(files)(ctx, call)
			}
			calls := relaytest.Calls("Edit a 0", "Edit a 1", "Edit a 2")
			agent := fantasy.NewAgent(&script{calls: calls}, fantasy.WithTools(toolsOf(false, failSecond)...))
			if adapted {
				agent = newAgent(t, calls, failSecond, nil)
			}
			_, err := m(t.Context(), agent, nil)
			texts, errs = append(texts, files.Text("a")), append(errs, err)
		}
		assert.Equal(t, texts[0], texts[1])
		if fantasybatch.ErrorsAreResults() {
			assert.Equal(t, "02", texts[1])
			assert.NoError(t, errs[1])
		} else {
			assert.ErrorIs(t, errs[1], errNo, "which Generate alone would drop")
		}
	})
}

func TestResponsesPassThroughAndAfterChangesThem(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		var statuses [4]batch.Status
		opts := relaytest.Options(t)
		opts.After = func(_ context.Context, result *batch.Result) {
			statuses[result.Call.ID[0]-'0'] = result.Status
			if result.Call.ID == "2" {
				result.Output.Text = "a dot: "
			}
		}
		agent := newAgent(t, relaytest.Calls("Read a", "Read a", "Read a"), func(_ context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			switch call.ID {
			case "0":
				return fantasy.NewTextErrorResponse("missing"), nil
			case "1":
				panic("oops")
			}
			response := fantasy.NewImageResponse(relaytest.PNG(t, 1, 1), "image/png")
			response.Metadata, response.StopTurn = "meta", true
			return response, nil
		}, opts)
		result, err := m(t.Context(), agent, nil)
		require.NoError(t, err)
		require.Len(t, result.Steps, 1)
		assert.Equal(t, "!missing|!panic: oops|a dot: image/png", summary(result.Steps[0].Messages[1]))
		assert.Equal(t, "meta", result.Steps[0].Content.ToolResults()[2].ClientMetadata)
		assert.Equal(t, batch.StatusFailed, statuses[0])
	})
}

func TestCancellationStartsNothingMore(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		ctx, cancel := context.WithTimeout(t.Context(), delay/2)
		defer cancel()
		files, start := newFiles(), time.Now()
		_, err := m(ctx, newAgent(t, relaytest.EditEditRead(), on(files), nil), nil)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, delay/2, time.Since(start))
		time.Sleep(time.Minute)
		assert.Empty(t, files.Text("a"))
	})
}

func TestEventsAreDeliveredBeforeTheRunEnds(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		var last batch.EventType
		opts := relaytest.Options(t)
		opts.OnEvent = func(e batch.Event) {
			time.Sleep(time.Second)
			last = e.Type
		}
		m.answer(t, newAgent(t, relaytest.Calls("Read a", "unknown"), on(newFiles()), opts))
		assert.Equal(t, batch.EventEnd, last)
	})
}

func TestInvalidConfigIsAnError(t *testing.T) {
	_, err := fantasybatch.NewAgent(nil, nil)
	require.ErrorContains(t, err, "model")
	_, err = fantasybatch.NewAgent(new(script), &batch.Options{Limit: -1})
	require.ErrorContains(t, err, "Limit")
}
