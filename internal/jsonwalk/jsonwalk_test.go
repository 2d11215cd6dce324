package jsonwalk_test

import (
	"bytes"
	"encoding/json"
	"strings"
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
		`{"a":"0123456789\"}\\\\","b":"\u00e9 é 0123456789"}`, "\"01234\x1f56789\"", `"\x"`, `"\u12g4"`, `"open`, `"a""b"`, `"\`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		padded := append(bytes.Repeat([]byte(" "), 1<<10), text...)
		require.Equal(t, json.Valid(text), jsonwalk.Valid(padded))
		if !json.Valid(text) {
			return
		}
		value := bytes.Trim(text, jsonwalk.Space)
		cursor := jsonwalk.Cursor{Text: text}
		require.Equal(t, value, cursor.Take())
		if value[0] != '{' {
			return
		}

		for _, size := range []int{1, 2, 3, 7, len(value) - 1} {
			var scanner jsonwalk.Scanner
			for i := 0; i < len(value); i += size {
				require.Equal(t, i > 0, scanner.Begun())
				require.Equal(t, i > 0, scanner.Unclosed())
				scanner.Write(string(value[i:min(i+size, len(value))]))
			}
			require.True(t, scanner.Closed())
		}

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

func BenchmarkValid(b *testing.B) {
	for content, line := range map[string]string{"plain": strings.Repeat("x", 40), "code": "\tif err := run(\"name\"); err != nil {    \n"} {
		args, err := json.Marshal(map[string]string{"content": strings.Repeat(line, 25_000)})
		require.NoError(b, err)
		for name, valid := range map[string]func([]byte) bool{"jsonwalk": jsonwalk.Valid, "std": json.Valid} {
			b.Run(content+"/"+name, func(b *testing.B) {
				for b.Loop() {
					require.True(b, valid(args))
				}
			})
		}
	}
}
