package tools_test

import (
	"context"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

func TestDefinitionsOfferTheArgumentsThatModelsKnow(t *testing.T) {
	want := []struct{ name, required, optional string }{
		{"Read", "file_path", "offset limit"},
		{"Glob", "pattern", "path offset"},
		{"Grep", "pattern", "path glob output_mode -i -n -A -B -C head_limit multiline -o type offset"},
		{"Write", "file_path content", ""},
		{"Edit", "file_path old_string new_string", "replace_all"},
		{"Bash", "command", "timeout description workdir run_in_background"},
		{"BashOutput", "bash_id", "filter block timeout"},
		{"KillShell", "shell_id", ""},
	}
	definitions := newWorkspace(t, nil, &tools.Options{Bash: true}).set.Definitions()
	require.Len(t, definitions, len(want))
	for i, definition := range definitions {
		var schema jsonschema.Schema
		require.NoError(t, json.Unmarshal(definition.Schema, &schema))
		assert.Equal(t, want[i].name, definition.Name)
		assert.NotEmpty(t, definition.Description)
		assert.Equal(t, strings.Fields(want[i].required), schema.Required)
		var names []string
		for name, property := range schema.Properties {
			names = append(names, name)
			assert.NotEmpty(t, property.Description, name)
		}
		assert.ElementsMatch(t, strings.Fields(want[i].required+" "+want[i].optional), names)
	}
}

func TestBashIsOffByDefault(t *testing.T) {
	w := newWorkspace(t, nil, nil)
	w.fails(callOf("Bash", "command", "touch f"), `no tool named "Bash" here (the tools are ["Read" "Glob" "Grep" "Write" "Edit"])`)
	assert.Empty(t, w.files())
}

func TestAReadOnlySetChangesNothing(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, &tools.Options{ReadOnly: true})
	assert.Len(t, w.set.Definitions(), 3)
	w.succeeds(readOf("f"))
	for _, call := range eachOf("f")[1:] {
		assert.Equal(t, batch.StatusRejected, w.fails(call, "no tool named").Status)
		_, err := w.set.Dispatch(t.Context(), call)
		assert.ErrorContains(t, err, "no tool named")
	}
	assert.Equal(t, tree{"f": "old"}, w.files())
	_, err := tools.Open(w.dir, &tools.Options{ReadOnly: true, Bash: true})
	assert.Error(t, err)
}

func TestOpenNeedsAFolder(t *testing.T) {
	w := newWorkspace(t, tree{"f": ""}, nil)
	_, err := tools.Open(w.path("missing"), nil)
	assert.ErrorIs(t, err, fs.ErrNotExist)
	_, err = tools.Open(w.path("f"), nil)
	assert.Error(t, err)
}

func TestBadArgumentsAreRejectedBeforePermissionIsAsked(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil).agent(func(opts *batch.Options) {
		opts.Before = func(context.Context, *batch.Call) error { panic("asked") }
	})
	for _, c := range []struct{ tool, args, message string }{
		{"Write", `{"file_path":"f"}`, `"content" is required`},
		{"Write", `{"file_path":"f","content":null}`, `"content" is required`},
		{"Write", `{"file_path":"f","content":{}}`, `"content" must be a string`},
		{"Write", `{"file_path":"f","content":"x","append":true}`, `no argument "append"`},
		{"Write", `{"file_path":"g","path":"f","content":""}`, "differ"},
		{"Write", `{"file_path":"g","FILE_PATH":"f","content":""}`, "more than once"},
		{"Write", `{"file_path":"f","content":"cut o`, "not valid JSON"},
		{"Edit", `{"file_path":"f","old_string":"old"}`, `"new_string" is required`},
		{"Edit", `{"file_path":"f","old_string":"old","new_string":null}`, `"new_string" is required`},
		{"Read", `{"filePath":"f"}`, `no argument "filePath"`},
		{"Read", ``, `"file_path" is required`},
		{"Read", `{"file_path":""}`, "must not be empty"},
		{"Read", `{"file_path":"f","offset":-1}`, "at least 0"},
		{"Read", `{"file_path":"f","offset":"10, 20"}`, "must be an integer"},
	} {
		assert.Equal(t, batch.StatusRejected, w.fails(batch.Call{Name: c.tool, Args: []byte(c.args)}, c.message).Status)
	}
	assert.Equal(t, tree{"f": "old"}, w.files())
}

func TestArgumentsMayBeSpelledAsModelsSpellThem(t *testing.T) {
	w := newWorkspace(t, tree{"f": "a\nb\n"}, nil)
	for _, args := range []string{`{"path":"f","offset":2}`, `{"file_path":"f","offset":"2","limit":"","pages":""}`,
		`{"file_path":"f","offset":2.0,"limit":1e1}`, `{"File_Path":"f","offset":2,"limit":null,"pages":null}`} {
		assert.Equal(t, "     2\tb\n", w.succeeds(batch.Call{Name: "Read", Args: []byte(args)}))
	}
}

func TestMessagesRepeatLittleOfWhatTheModelSent(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old"}, nil)
	huge, long := strings.Repeat("a/", 1<<18), strings.Repeat("abcdefghijklmn/", 250)
	calls := []batch.Call{
		callOf(huge), readOf("f", huge, 1), editOf("f", huge, "x"), callOf("Glob", "pattern", "*", "path", long),
		callOf("Grep", "pattern", "x", "output_mode", huge), writeOf(strings.Repeat("a/", 2000)+"g", ""),
	}
	for _, name := range []string{huge, huge + "f", long, long + "f", long + "\x00", "../" + long + "f", "f/" + long + "f", "b/" + long + "../f", strings.Repeat("n", 4000)} {
		calls = append(calls, eachOf(name)...)
	}
	for _, call := range calls {
		assert.Less(t, len(w.do(call).Text()), 1000, "%.10s %.60s", call.Name, call.Args)
	}
}

func TestCloseCancelsRunningCallsAndWaitsForThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, release := newWorkspace(t, tree{"f": "old"}, nil), make(chan struct{})
		require.NoError(t, tools.Add(w.set, tools.Tool[struct{}]{
			Name: "Wait",
			Run: func(ctx context.Context, _ struct{}, files tools.Files) (batch.Output, error) {
				<-ctx.Done()
				<-release
				_, err := files.Root.Stat("f")
				assert.NoError(t, err, "the root was closed under a running call")
				return batch.Output{}, ctx.Err()
			},
		}))
		go func() { assert.ErrorIs(t, w.do(callOf("Wait")).Err, tools.ErrClosed) }()
		synctest.Wait()
		go func() { assert.NoError(t, w.set.Close()) }()
		synctest.Wait()
		assert.ErrorIs(t, w.do(writeOf("f", "new")).Err, tools.ErrClosed)
		close(release)
		synctest.Wait()
		assert.Equal(t, "old", w.get("f"))
	})
}
