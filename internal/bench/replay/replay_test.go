package main

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/bench/workload"
	"github.com/toolbatch/toolbatch/tools/shell"
)

// A model works a rule out by arithmetic, with no executor.
type model struct {
	conflict func(a, b touch) bool
	early    func(touch) bool
	shell    bool
}

type touch struct {
	kind   batch.Kind
	path   string
	search bool
}

func (m model) touch(call workload.Call) touch {
	arg := func(key string) string { value, _, _ := batch.StringArg(call.Args, key); return value }
	switch call.Name {
	case "Read":
		return touch{batch.KindRead, arg("file_path"), false}
	case "Write", "Edit":
		return touch{batch.KindWrite, arg("file_path"), false}
	case "Glob", "Grep":
		return touch{batch.KindRead, cmp.Or(arg("path"), workload.Root), true}
	case "Task":
		return touch{kind: batch.KindDelegate}
	}
	if call.Name == "Bash" && m.shell && shell.ReadOnly(arg("command")) {
		return touch{batch.KindRead, "", true}
	}
	return touch{}
}

func (m model) wait(r workload.Response) time.Duration {
	complete := r.Calls[len(r.Calls)-1].Ready
	var touches []touch
	var ends []time.Duration
	for _, call := range r.Calls {
		own, start := m.touch(call), complete
		if m.early != nil && m.early(own) {
			start = call.Ready
		}
		for i, earlier := range touches {
			if m.conflict(earlier, own) {
				start = max(start, ends[i])
			}
		}
		touches, ends = append(touches, own), append(ends, start+call.Run)
	}
	return slices.Max(ends) - complete
}

func overlap(a, b touch) bool {
	return strings.HasPrefix(a.path+"/", b.path+"/") || strings.HasPrefix(b.path+"/", a.path+"/")
}

func bySegment(a, b touch) bool {
	return a.kind != b.kind || a.kind != batch.KindRead && a.kind != batch.KindDelegate
}

func byPath(a, b touch) bool { return bySegment(a, b) && (a.search || b.search || overlap(a, b)) }

func byGraph(a, b touch) bool {
	return a.kind != batch.KindDelegate && b.kind != batch.KindDelegate && bySegment(a, b) && overlap(a, b)
}

func TestHeadlineRowsWaitAsLongAsTheirRulesSay(t *testing.T) {
	always, never := func(_, _ touch) bool { return true }, func(_, _ touch) bool { return false }
	reads, all := func(c touch) bool { return c.kind == batch.KindRead }, func(touch) bool { return true }
	models := []model{
		{conflict: always}, {conflict: bySegment}, {conflict: byGraph}, {conflict: never},
		{byPath, reads, true}, {byPath, all, true}, {conflict: never, early: all},
	}
	for name, file := range map[string]string{"synthetic": "", "recorded": "../../../../shared/workload/responses.jsonl"} {
		t.Run(name, func(t *testing.T) {
			responses, err := workload.Load(file)
			if os.IsNotExist(err) {
				t.Skip("the recorded workload is not beside the checkout")
			}
			require.NoError(t, err)
			responses = responses[:min(len(responses), 1500)]
			for i, m := range models {
				rule := rules()[i]
				waits, err := rule.Replay(t, responses)
				require.NoError(t, err)
				for j, r := range responses {
					require.Equal(t, m.wait(r), waits[j], "%s, line %d", rule.Name, r.Line)
				}
			}
		})
	}
}

func runOn(t *testing.T, content string, each bool) (string, error) {
	file := filepath.Join(t.TempDir(), "w.jsonl")
	require.NoError(t, os.WriteFile(file, []byte(content), 0o600))
	var out strings.Builder
	err := run(t, &out, file, each)
	return out.String(), err
}

func TestLabelsDoNotScheduleCommands(t *testing.T) {
	const call = `{"name":"Bash","args":{"command":"touch a"},"ready_ms":0,"run_ms":10,"read_only":true}`
	out, err := runOn(t, `{"calls":[`+call+`,`+call+`]}`, false)
	require.NoError(t, err)
	assert.Contains(t, out, "| ours: Paths, shell, streamed | 20.0 | 20 | 20 | 1.00 |")
	assert.Contains(t, out, "| everything at once (unsafe) | 10.0 | 10 | 10 | 2.00 |")
}

func TestUnknownToolsAreNamed(t *testing.T) {
	out, err := runOn(t, `{"calls":[{"name":"READ","args":{},"ready_ms":0,"run_ms":0}]}`, false)
	require.NoError(t, err)
	assert.Contains(t, out, `barriers: 1, mostly ["READ"]`)
	assert.Contains(t, out, "Waits under 1 ms count as 1 ms")
}

func TestEachListsResponsesByLine(t *testing.T) {
	out, err := runOn(t, "\n"+`{"calls":[{"name":"Task","args":{},"ready_ms":0,"run_ms":2.5}]}`, true)
	require.NoError(t, err)
	assert.Contains(t, out, "\n2"+strings.Repeat("\t2.500", len(rules()))+"\n")
}

func TestRejectedCallIsAnErrorAndNotAShortWait(t *testing.T) {
	_, err := runOn(t, `{"calls":[{"name":"Read","args":{"file_path":7},"ready_ms":0,"run_ms":5}]}`, false)
	assert.ErrorContains(t, err, "line 1: one by one: call #0")
}
