package fantasybatch_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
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

func TestAskProgressAndInterceptWork(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		host := relaytest.NewHost(t)
		agent := newAgent(t, host.Calls, on(host), host.Options)
		host.Check(t, m.answer(t, agent))
	})
}

func TestResultsKeepToTheBudget(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		opts := relaytest.Options(t)
		opts.Budget = 3000
		long := "start" + strings.Repeat("x", 10_000) + "end"
		got := m.answer(t, newAgent(t, relaytest.Calls("Read a", "Read b", "Read c"), func(_ context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return map[string]fantasy.ToolResponse{
				"0": fantasy.NewTextResponse(long), "1": fantasy.NewTextResponse("small"), "2": fantasy.NewTextErrorResponse(long),
			}[call.ID], nil
		}, opts))
		assert.Regexp(t, `(?s)^startx+\n.*cut.*xend\|small\|!startx+\n.*cut.*xend$`, got)
		assert.InDelta(t, 3100, len(got), 100)

		result, err := m(t.Context(), newAgent(t, relaytest.Calls("Read a"), func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return fantasy.ToolResponse{}, fmt.Errorf("%w: %s", errNo, long)
		}, opts), nil)
		if err == nil {
			err = result.Steps[0].Content.ToolResults()[0].Result.(fantasy.ToolResultOutputContentError).Error
		}
		assert.ErrorIs(t, err, errNo)
		assert.Less(t, len(err.Error()), 3100)
	})
}

func TestTimeoutGoesToTheModelAndLaterCallsRun(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		opts := relaytest.Options(t)
		opts.Timeout = delay / 2
		got := m.answer(t, newAgent(t, relaytest.Calls("Edit a", "Read a"), on(newFiles()), opts))
		assert.Equal(t, 2, strings.Count(got, "!the call timed out"), got)
	})
}

func TestPauseEndsTheRunWithAResultForEveryCall(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		log, errApproval := relaytest.NewLog(time.Second), errors.New("needs approval")
		tool := func(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			if call.ID != "1" {
				return on(log)(ctx, call)
			}
			return fantasy.ToolResponse{}, batch.Ask(ctx, func(context.Context) error { return fmt.Errorf("%w: %w", errApproval, batch.ErrPause) })
		}
		result, err := m(t.Context(), newAgent(t, relaytest.Calls("Edit a 1", "Edit b 2", "Read b", "Read a"), tool, nil), nil)
		require.ErrorIs(t, err, batch.ErrPause)
		require.ErrorIs(t, err, errApproval)
		require.Len(t, result.Steps, 1)
		assert.Regexp(t, `^ok\|!not run: needs approval: paused\|!not run yet.*\|a=1$`, summary(result.Steps[0].Messages[1]))
		assert.Equal(t, []string{"0 Edit a", "1 Read a"}, log.Runs())
	})
}

func TestPauseOfAStepThatIsRetriedIsForgotten(t *testing.T) {
	if fantasybatch.ErrorsAreResults() {
		t.Skip("this version retries no step for a tool's error")
	}
	synctest.Test(t, func(t *testing.T) {
		first := []error{batch.ErrPause, errRetry}
		agent := newAgent(t, relaytest.Calls("Read a", "Read b"), func(_ context.Context, call fantasy.ToolCall) (_ fantasy.ToolResponse, err error) {
			err, first[call.ID[0]-'0'] = first[call.ID[0]-'0'], nil
			return fantasy.NewTextResponse("ok"), err
		}, nil)
		assert.Equal(t, "ok|ok", modes["Stream"].answer(t, agent))
	})
}

func TestResponsesAreOnesThatAProviderTakes(t *testing.T) {
	responses := map[string]fantasy.ToolResponse{
		"0": fantasy.NewImageResponse(relaytest.PNG(t, 9000, 10), "image/jpeg"),
		"1": fantasy.NewImageResponse([]byte("no picture"), "image/png"),
		"2": fantasy.NewMediaResponse([]byte("sound"), "audio/wav"),
		"3": fantasy.NewTextResponse(""),
	}
	inBothModes(t, func(t *testing.T, m mode) {
		tool := func(_ context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return responses[call.ID], nil
		}
		result, err := m(t.Context(), newAgent(t, relaytest.Calls("Read a", "Read b", "Read c", "Read d"), tool, nil), nil)
		require.NoError(t, err)
		assert.Regexp(t, `^\[a picture of 9000x10 .*\]image/png\|\[left out[^|]*\]\|audio/wav\|\(no output\)$`, result.Response.Content.Text())
		data, err := base64.StdEncoding.DecodeString(result.Steps[0].Content.ToolResults()[0].Result.(fantasy.ToolResultOutputContentMedia).Data)
		require.NoError(t, err)
		assert.Equal(t, 2000, relaytest.Width(t, data))
	})
}
