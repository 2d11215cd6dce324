package providertest

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

const streams = "../../../shared/streams"

// Recordings runs each recorded stream of the API, and passes check the trial
// and the request that really followed. It skips if there are none beside the checkout.
func (api API) Recordings(t *testing.T, check func(t *testing.T, got, want *Trial)) {
	files, err := filepath.Glob(filepath.Join(streams, api.Folder, "*.sse"))
	require.NoError(t, err)
	if len(files) == 0 {
		t.Skip("no recordings in ../shared/streams")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			stream, err := os.ReadFile(file)
			require.NoError(t, err)
			var want Trial
			want.Request, err = os.ReadFile(strings.TrimSuffix(file, ".sse") + ".next.json")
			require.NoError(t, err)
			want.Pairing, err = api.Parse(want.Request)
			require.NoError(t, err)
			got := (&Trial{API: api, Tool: arithmetic}).Stream(t, string(stream))
			require.NoError(t, got.Err)
			check(t, got, &want)
		})
	}
}

func arithmetic(_ context.Context, call batch.Call) (batch.Output, error) {
	var args struct{ A, B int }
	err := json.Unmarshal(call.Args, &args)
	if call.Name == "add" {
		return batch.Output{Text: strconv.Itoa(args.A + args.B)}, err
	}
	return batch.Output{Text: strconv.Itoa(args.A * args.B)}, err
}

func (api API) recordings(t *testing.T) {
	api.Recordings(t, func(t *testing.T, got, want *Trial) {
		require.Len(t, want.Calls, 2)
		require.Len(t, got.Calls, 2)
		for i, call := range want.Calls {
			if api.OptionalIDs && call.ID == strconv.Itoa(i+1) { // the recording's client numbered the calls itself
				call.ID, want.Answers[i].ID = "", ""
			}
			assert.Equal(t, call.ID, got.Calls[i].ID)
			assert.Equal(t, call.Name, got.Calls[i].Name)
			assert.JSONEq(t, string(call.Args), string(got.Calls[i].Args))
		}
		assert.Equal(t, want.Answers, got.Answers)
	})
}

// Odd returns a recorded stream of an unusual shape, and skips if it is not beside the checkout.
func Odd(t *testing.T, name string) string {
	stream, err := os.ReadFile(filepath.Join(streams, "vercel", name+".sse"))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("no recordings in ../shared/streams")
	}
	require.NoError(t, err)
	return string(stream)
}
