package fantasybatch_test

import (
	"context"
	"strings"
	"testing"

	"charm.land/fantasy"
	"github.com/stretchr/testify/assert"

	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestArgumentsTooLargeToAssembleRunAndTheExcessGetsAResult(t *testing.T) {
	inBothModes(t, func(t *testing.T, m mode) {
		opts := relaytest.Options(t)
		opts.MaxCalls, opts.MaxArgBytes = 3, 3<<20
		calls := relaytest.Calls("Edit a "+strings.Repeat("x", 2<<20), "Edit b "+strings.Repeat("x", 4<<20), "Read b", "Read c")
		got := m.answer(t, newAgent(t, calls, func(_ context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
			return fantasy.NewTextResponse("ran " + call.ID), nil
		}, opts))
		assert.Regexp(t, `^ran 0\|![^|]*MaxArgBytes[^|]*\|ran 2\|![^|]*MaxCalls[^|]*$`, got)
	})
}
