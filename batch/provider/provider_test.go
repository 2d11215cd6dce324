package provider

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func begin(t *testing.T) *batch.Batch {
	echo := func(_ context.Context, call batch.Call) (batch.Output, error) {
		return batch.Output{Text: string(call.Args)}, nil
	}
	exec, err := batch.New(echo, nil)
	require.NoError(t, err)
	return exec.Begin(t.Context())
}

func FuzzCallIsCertainExactlyWhenItIsAnObject(f *testing.F) {
	for _, text := range []string{"", " {} ", `{"a":"}\"\\"}`, `{"a":[{}]}x`, `[1]`, `}`, "{}\u00a0"} {
		f.Add(text, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		if strings.HasPrefix(strings.TrimSpace(text), `"`) {
			return // a string may hold an object
		}
		call := NewResponse(nil, Dialect{}).Open("id", "Tool")
		call.End()
		for end := 0; end < len(text); {
			start := end
			end = min(end+int(size)+1, len(text))
			call.Write(text[start:end])
			object := json.Valid([]byte(text[:end])) && strings.TrimSpace(text)[0] == '{'
			require.Equal(t, object, call.certain(), "%q", text[:end])
		}
	})
}

func TestCallsThatTheHostAddedAreNotAnswered(t *testing.T) {
	b := begin(t)
	b.Add(batch.Call{ID: "host's"})
	r := NewResponse(b, Dialect{})
	r.Open("model's", "Tool").End()
	results, err := r.Finish(nil)
	require.NoError(t, err)
	require.Len(t, results, 1)
	assert.Equal(t, "model's", results[0].Call.ID)
}

func TestCutArgumentsAreReportedAsTheyCame(t *testing.T) {
	r := NewResponse(begin(t), Dialect{})
	call := r.Open("id", "Tool")
	call.Write(`{"a":`)
	call.End()
	results, err := r.Finish(nil)
	require.ErrorIs(t, err, ErrTruncated)
	assert.Equal(t, `{"a":`, string(results[0].Call.Args))
	assert.Equal(t, "{}", call.Replay())
}

func TestBadSchemaNamesItsTool(t *testing.T) {
	for _, schema := range []string{"{", "[]"} {
		_, err := Tools([]batch.Definition{{Name: "view", Schema: []byte(schema)}}, Dialect{}, func(batch.Definition, map[string]any) int { return 0 })
		assert.ErrorContains(t, err, `"view"`)
	}
}
