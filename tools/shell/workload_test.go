package shell_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"os"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/shell"
)

// labelledReadOnly returns the workload's commands that a model labelled
// read-only. They are analysed, and must never be run.
func labelledReadOnly(t testing.TB) []string {
	data, err := os.ReadFile("../../../shared/workload/responses.jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no workload beside the checkout")
	}
	require.NoError(t, err)
	var commands []string
	for line := range bytes.Lines(data) {
		var response struct {
			Calls []struct {
				Args     struct{ Command string }
				ReadOnly bool `json:"read_only"`
			}
		}
		require.NoError(t, json.Unmarshal(line, &response))
		for _, call := range response.Calls {
			if call.ReadOnly {
				commands = append(commands, call.Args.Command)
			}
		}
	}
	return commands
}

func TestMostOfTheWorkloadsReadersAreAccepted(t *testing.T) {
	const other = "missed"
	leftAside := []struct {
		reason  string
		matches *regexp.Regexp
	}{
		{"private program (rtk)", regexp.MustCompile(`\brtk\s`)},
		{"wrong label (go list and go doc can download modules)", regexp.MustCompile(`\bgo (list|doc)\b`)},
	}
	commands, refused := labelledReadOnly(t), map[string]int{}
	accepted := 0
	for _, command := range commands {
		if shell.ReadOnly(command) {
			accepted++
			continue
		}
		reason := other
		for _, group := range leftAside {
			if group.matches.MatchString(command) {
				reason = group.reason
			}
		}
		refused[reason]++
	}
	raw, fair := float64(accepted)/float64(len(commands)), float64(accepted)/float64(accepted+refused[other])
	t.Logf("accepted %d of %d: %.1f%%, or %.1f%% without the groups left aside", accepted, len(commands), 100*raw, 100*fair)
	for _, reason := range slices.Sorted(maps.Keys(refused)) {
		t.Logf("%4d %s", refused[reason], reason)
	}
	assert.GreaterOrEqual(t, fair, 0.95)
}
