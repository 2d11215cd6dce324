package batch_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/semaphore"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestNewNamesTheInvalidOption(t *testing.T) {
	_, err := batch.New(nil, nil)
	assert.ErrorContains(t, err, "dispatcher")
	elsewhere, err := preflight.NewLoader(t.TempDir(), nil)
	require.NoError(t, err)
	for want, opts := range map[string]batch.Options{
		"policy":       {Policy: 9},
		"negative":     {Limit: -1},
		"not both":     {Limit: 1, Limiter: semaphore.NewWeighted(1)},
		"needs a Root": {Resolver: preflight.Resolve},
		"Instructions": {Resolver: preflight.Resolve, Root: "/", Sink: new(preflight.Transcript)},
		"a loader for": {Root: t.TempDir(), Sink: new(preflight.Transcript), Instructions: elsewhere},
		"NUL":          {Root: "a\x00"},
	} {
		_, err := batch.New(noop, &opts)
		assert.ErrorContains(t, err, want)
	}
}

func TestToolMapsAreNotShared(t *testing.T) {
	tools := batch.DefaultTools()
	exec, err := batch.New(noop, &batch.Options{Tools: tools})
	require.NoError(t, err)
	clear(tools)
	assert.Contains(t, batch.DefaultTools(), "Read")
	assert.Equal(t, batch.KindRead, exec.Plan(t.Context(), reads(1))[0].Access.Kind)
}

func TestPolicyRoundTripsAsText(t *testing.T) {
	var got batch.Policy
	for _, policy := range policies {
		text, err := policy.MarshalText()
		require.NoError(t, err)
		require.NoError(t, got.UnmarshalText([]byte(strings.ToUpper(string(text)))))
		assert.Equal(t, policy, got)
	}
	assert.ErrorContains(t, got.UnmarshalText([]byte("fast")), "segments, paths or serial")
}

func TestTheExcessOverALimitGetsAnErrorThatNamesIt(t *testing.T) {
	exec, err := batch.New(noop, &batch.Options{Root: t.TempDir()})
	require.NoError(t, err)
	calls := reads(10_001)
	calls[1] = raw("Bash", strings.Repeat(" ", 16<<20))
	calls[2] = raw("Bash", strings.Repeat(" ", 16<<20+1))
	results := exec.Run(t.Context(), calls)
	require.Len(t, results, len(calls))
	assert.NoError(t, results[1].Err)
	assert.ErrorContains(t, results[2].Err, "limit of 16777216 (MaxArgBytes)")
	assert.NoError(t, results[9_999].Err)
	assert.ErrorContains(t, results[10_000].Err, "limit of 10000 (MaxCalls)")

	exec, err = batch.New(noop, &batch.Options{MaxCalls: 2, MaxArgBytes: 2})
	require.NoError(t, err)
	assert.Equal(t, []string{"succeeded", "rejected", "rejected"},
		statuses(exec.Run(t.Context(), []batch.Call{raw("", "{}"), raw("", "{ }"), raw("", "{}")})))
}
