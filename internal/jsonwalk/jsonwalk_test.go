package jsonwalk_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

func TestArgumentsAreAnObject(t *testing.T) {
	for _, args := range []string{"", " \n", "null", " {} "} {
		object, err := jsonwalk.Arguments([]byte(args))
		require.NoError(t, err)
		assert.Equal(t, "{}", string(object))
	}
	for args, want := range map[string]string{`{"a"`: "not valid JSON", `{}{}`: "not valid JSON", `[]`: "object"} {
		_, err := jsonwalk.Arguments([]byte(args))
		assert.ErrorContains(t, err, want)
	}
}

func FuzzWalkAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a":1,"a":"b"}`, ` { "x" : [ {"}":"\\"} , -1e3 ] , "\u0061\"" : null } `, "{\"\xff\":true}", `12`, `"\\\""`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if !json.Valid(text) {
			return
		}
		value := bytes.Trim(text, jsonwalk.Space)
		cursor := jsonwalk.Cursor{Text: text}
		require.Equal(t, value, cursor.Take())
		if value[0] != '{' {
			return
		}

		var scanner jsonwalk.Scanner
		for i := range value {
			require.Equal(t, i > 0, scanner.Begun())
			require.Equal(t, i > 0, scanner.Unclosed())
			scanner.Write(string(value[i : i+1]))
		}
		require.True(t, scanner.Closed())

		decoder := json.NewDecoder(bytes.NewReader(text))
		_, err := decoder.Token()
		require.NoError(t, err)
		for name, value := range jsonwalk.Members(text) {
			wantName, err := decoder.Token()
			require.NoError(t, err)
			var wantValue json.RawMessage
			require.NoError(t, decoder.Decode(&wantValue))
			require.Equal(t, wantName, string(name))
			require.Equal(t, string(wantValue), string(value))
		}
		require.False(t, decoder.More())
	})
}
