package einobatch_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cloudwego/eino/adk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/adaptertest/relaytest"
)

func TestExcessOverTheLimitsGetsAResult(t *testing.T) {
	inBothAgents(t, func(t *testing.T, run func(*trial) (string, error)) {
		x := newTrial(t, "invokable", "Read a", "Edit b "+strings.Repeat("x", 2<<20), "Read b", "Read c")
		x.opts.MaxCalls, x.opts.MaxArgBytes = 3, 1<<20
		got, err := run(x)
		require.NoError(t, err)
		assert.Regexp(t, `^a=\|[^|]*limit[^|]*\|b=\|[^|]*limit[^|]*$`, got)
		assert.Equal(t, []string{"0 Read a", "4 Read b"}, x.log.Runs())
	})
}

func TestManyCallsBehindAPauseResume(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		x := newTrial(t, "invokable", append([]string{"Edit a 1"}, slices.Repeat([]string{"Read a"}, 200)...)...)
		x.log, x.opts.Before = relaytest.NewLog(0), approveEdits
		x.config = toolsOf("invokable", x.log.Run)
		answer, _ := resumeInTurn(t, func(s *store) (*adk.Runner, error) { return x.runner(t.Context(), adk.ChatModelAgentConfig{}, s) })
		assert.Equal(t, "ok"+strings.Repeat("|a=1", 200), answer)
	})
}
