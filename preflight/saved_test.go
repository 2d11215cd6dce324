package preflight_test

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/preflight"
)

func sampleProject(t *testing.T) project {
	p, _ := remote(t, files{"AGENTS.md": "root rules", "api/AGENTS.md": "api rules", "web/AGENTS.md": "web rules"}, options{Budget: 14})
	return p
}

// sampleTranscript has sections that were replaced, withdrawn, cut and not yet taken.
func sampleTranscript(t *testing.T) *preflight.Transcript {
	p, prompt := sampleProject(t), new(preflight.Transcript)
	prompt.Set("mode", "plan")
	prompt.Set("mode", "act")
	prompt.Set("notice", "soon gone")
	prompt.Update(p.load("api/x"))
	prompt.Remove("notice")
	prompt.Take()
	prompt.Update(p.load("web/x"))
	return prompt
}

func TestARestoredTranscriptGoesOnWhereItWas(t *testing.T) {
	fresh, err := json.Marshal(sampleTranscript(t))
	require.NoError(t, err)
	stored, err := os.ReadFile("testdata/transcript-v1.json")
	require.NoError(t, err)
	for _, data := range [][]byte{fresh, stored} {
		want := sampleTranscript(t)
		var got preflight.Transcript
		got.Set("earlier", "replaced by the restore")
		require.NoError(t, json.Unmarshal(data, &got))
		assert.Equal(t, want.Entries(), got.Entries())
		assert.Equal(t, want.Current(), got.Current())
		assert.Equal(t, want.Take(), got.Take())

		got.Update(sampleProject(t).load("api/x"))
		assert.Empty(t, got.Take(), "the model has these rules")

		changed, _ := remote(t, files{"AGENTS.md": "ROOT rules"}, options{})
		want.Update(changed.load("api/x"))
		got.Update(changed.load("api/x"))
		entries := got.Take()
		assert.Len(t, entries, 2, "one is withdrawn and one replaced")
		assert.Equal(t, want.Take(), entries)
	}
}

func TestADamagedTranscriptIsRefusedAndChangesNothing(t *testing.T) {
	for data, want := range map[string]string{
		`{"version":2,"entries":{}}`:             "version 2",
		`{}`:                                     "no version",
		`{"version":1,"entries":7}`:              "cannot unmarshal",
		`{"version":1,"taken":1}`:                "1 of its 0 entries",
		`{"version":1,"entries":[{"name":"a"}]}`: "entry 1",
		`{"version":1,"rules":[{"scope":"a"}]}`:  `rules of "a"`,
	} {
		prompt := sampleTranscript(t)
		assert.ErrorContains(t, json.Unmarshal([]byte(data), prompt), want)
		assert.Equal(t, sampleTranscript(t).Entries(), prompt.Entries())
	}
}

func FuzzRestoredTranscriptIsUsable(f *testing.F) {
	stored, err := os.ReadFile("testdata/transcript-v1.json")
	require.NoError(f, err)
	f.Add(stored)
	f.Fuzz(func(t *testing.T, data []byte) {
		var prompt, again preflight.Transcript
		if json.Unmarshal(data, &prompt) != nil {
			return
		}
		prompt.Update(sampleProject(t).load("api/x"))
		saved, err := json.Marshal(&prompt)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(saved, &again))
		require.Equal(t, prompt.Take(), again.Take())
	})
}
