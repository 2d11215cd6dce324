package batch_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

func TestAPathIsFoundHoweverTheJSONIsWritten(t *testing.T) {
	for _, args := range []string{
		`{"file_path":"a"}`, `{"path":"a"}`, `{"FILE_PATH":"a"}`, `{"file_path":"a","path":"\u0061"}`,
		`{"file_path":"a","path":null}`, `{"file\u005fpath":"a"}`, `{"path":["a"]}`,
		" {\r\n\t\"n\" : -1.5e3 , \"path\" : \"a\" } ",
		`{"x":{"path":"b"},"y":["path","}"],"z":"\"path\":\"b\\","path":"a"}`,
	} {
		access, err := batch.DefaultTools()["Write"](raw("Write", args))
		assert.NoError(t, err, args)
		assert.Equal(t, []string{"a"}, access.Writes, args)
	}
}

func TestArgumentsThatDecodersDisagreeOnAreRejected(t *testing.T) {
	for args, want := range map[string]string{
		`{"path":"a","path":"a"}`:      "more than once",
		`{"path":"a","Path":"b"}`:      "more than once",
		`{"path":null,"p\u0061th":""}`: "more than once",
		`{"file_path":"a","path":"b"}`: "different paths",
		`{"file_path":"","path":"b"}`:  "different paths",
		`{"path":7}`:                   "string",
		`{"path":"a"`:                  "not valid JSON",
		`{"path":"a"}{"path":"b"}`:     "not valid JSON",
		`["a"]`:                        "object",
		strings.Repeat("[", 1<<20):     "max depth",
	} {
		_, err := batch.DefaultTools()["Read"](raw("Read", args))
		assert.ErrorContains(t, err, want)
	}
}

func TestWithoutAPathAFileToolIsABarrierAndASearchTakesTheRoot(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		for _, args := range []string{``, `null`, `{}`, `{"path":""}`, `{"path":null}`, `{"path":[]}`} {
			steps := r.executor(batch.Options{}).Plan(t.Context(), []batch.Call{raw("Read", args), raw("Edit", args), raw("Glob", args)})
			assert.Equal(t, batch.Step{Call: raw("Read", args), Access: batch.Access{Why: "a path is missing"}}, steps[0])
			assert.Equal(t, batch.KindBarrier, steps[1].Access.Kind)
			assert.Equal(t, batch.Access{Kind: batch.KindRead, Reads: []string{r.root}, Search: true}, steps[2].Access)
		}
	})
}

// countKey counts the top-level keys that encoding/json would take for key.
func countKey(t *testing.T, object []byte, key string) (count int) {
	decoder := json.NewDecoder(bytes.NewReader(object))
	_, err := decoder.Token()
	require.NoError(t, err)
	for decoder.More() {
		name, err := decoder.Token()
		require.NoError(t, err)
		require.NoError(t, decoder.Decode(new(json.RawMessage)))
		if strings.EqualFold(name.(string), key) {
			count++
		}
	}
	return count
}

func FuzzStringArgAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{`{"ask":"a"}`, `{"x":[{"ask":1}],"ASK":"\ud800\\"}`, "{\"a\u017fk\":\"\xff\"}", `{"ask":1,"ask":"b"}`, `null`, `{"ask"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, args []byte) {
		value, found, err := batch.StringArg(args, "ask")
		var want struct{ Ask *string }
		switch {
		case len(bytes.Trim(args, " \t\r\n")) == 0:
			assert.True(t, err == nil && !found)
		case json.Unmarshal(args, &want) != nil || countKey(t, args, "ask") > 1:
			assert.Error(t, err)
		default:
			require.NoError(t, err)
			require.Equal(t, want.Ask != nil, found)
			if found {
				assert.Equal(t, *want.Ask, value)
			}
		}
	})
}
