package providertest

import (
	"context"
	"encoding/json"
	"net/http"
	"os"
	"slices"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// A Trial passes one response through an adapter. List and Read are reads,
// Write is a write, and any other tool is a barrier, unless Options has Tools.
type Trial struct {
	API API
	// Options and Tool may be set before the response. The default tool returns its name.
	Options batch.Options
	Tool    batch.Dispatcher

	Outcome
	// Request is the body of the request that follows, and Pairing is read from it.
	Request []byte
	Pairing

	mu    sync.Mutex
	added []batch.Call
	ran   []batch.Call
	ended bool
}

// Stream serves frames, and checks what must hold for any response.
func (tr *Trial) Stream(t *testing.T, frames ...string) *Trial {
	t.Helper()
	return tr.stream(t.Context(), t, serve(t, func(w http.ResponseWriter, _ *http.Request) { send(w, frames...) }), nil)
}

// Whole is [Trial.Stream] for a response that is not streamed.
func (tr *Trial) Whole(t *testing.T, body string) *Trial {
	t.Helper()
	tr.Outcome = tr.API.Whole(t.Context(), serveJSON(t, body), tr.begin(t.Context(), t))
	return tr.check(t)
}

func (tr *Trial) stream(ctx context.Context, t *testing.T, e Endpoint, onEvent func() error) *Trial {
	t.Helper()
	tr.Outcome = tr.API.Stream(ctx, e, tr.begin(ctx, t), onEvent)
	return tr.check(t)
}

// Ran lists the calls that reached the tool as "name arguments", sorted.
func (tr *Trial) Ran() []string {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	var ran []string
	for _, call := range tr.ran {
		ran = append(ran, call.Name+" "+string(call.Args))
	}
	slices.Sort(ran)
	return ran
}

// Added returns the calls that reached the batch.
func (tr *Trial) Added() []batch.Call {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	return slices.Clone(tr.added)
}

// Field returns the JSON at a path of keys and indexes in the next request.
func (tr *Trial) Field(t *testing.T, path ...any) string {
	t.Helper()
	value := json.RawMessage(tr.Request)
	for _, step := range path {
		var array []json.RawMessage
		var object map[string]json.RawMessage
		if index, ok := step.(int); ok {
			require.NoError(t, json.Unmarshal(value, &array))
			require.Less(t, index, len(array), "%s", value)
			value = array[index]
		} else {
			require.NoError(t, json.Unmarshal(value, &object))
			value = object[step.(string)]
		}
	}
	return string(value)
}

func (tr *Trial) begin(ctx context.Context, t *testing.T) *batch.Batch {
	return tr.executor(t).Begin(ctx)
}

func (tr *Trial) executor(t *testing.T) *batch.Executor {
	opts := tr.Options
	if opts.Tools == nil {
		opts.Root = os.TempDir() // nothing is written
		opts.Tools = map[string]batch.Tool{"List": batch.Always(batch.KindRead), "Read": batch.Reads("path"), "Write": batch.Writes("path")}
	}
	opts.OnEvent = func(e batch.Event) {
		tr.mu.Lock()
		defer tr.mu.Unlock()
		if e.Type == batch.EventAdded {
			tr.added = append(tr.added, e.Call)
		}
		tr.ended = e.Type == batch.EventEnd
	}
	exec, err := batch.New(tr.dispatch, &opts)
	require.NoError(t, err)
	return exec
}

func (tr *Trial) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	tr.mu.Lock()
	tr.ran = append(tr.ran, call)
	tr.mu.Unlock()
	if tr.Tool != nil {
		return tr.Tool(ctx, call)
	}
	return batch.Output{Text: call.Name}, nil
}

func (tr *Trial) check(t *testing.T) *Trial {
	t.Helper()
	require.True(t, tr.ended, "the batch was not finished")
	if tr.Err != nil && !tr.Options.EagerEffects {
		for _, call := range tr.ran {
			require.Contains(t, []string{"List", "Read"}, call.Name, "an effect started, though: %v", tr.Err)
		}
	}
	tr.Request = tr.API.next(t, tr.Outcome)
	require.True(t, utf8.Valid(tr.Request))
	var err error
	tr.Pairing, err = tr.API.Parse(tr.Request)
	require.NoError(t, err, "%s", tr.Request)
	require.Len(t, tr.Answers, len(tr.Calls), "%s", tr.Request)
	if tr.Err == nil {
		require.Len(t, tr.Results, len(tr.Calls)+tr.Extra)
	}
	if len(tr.Calls) > 0 {
		require.True(t, tr.More)
	}
	seen := map[string]bool{}
	for i, call := range tr.Calls {
		require.Equal(t, call.ID, tr.Answers[i].ID)
		require.True(t, json.Valid(call.Args) && call.Args[0] != '[', "arguments go back as %s", call.Args)
		require.Regexp(t, `^[\w.:-]{1,128}$`, call.Name)
		require.False(t, seen[call.ID], "id %q is repeated", call.ID)
		require.True(t, call.ID != "" || tr.API.OptionalIDs, "a call has no id")
		seen[call.ID] = call.ID != ""
	}
	return tr
}

// next returns the body of the request that follows outcomes.
func (api API) next(t *testing.T, outcomes ...Outcome) []byte {
	server := &memory{contentType: "application/json", body: api.Body(Script{Text: "ok"})}
	require.NoError(t, api.Next(t.Context(), server.endpoint(), outcomes...))
	return server.request
}
