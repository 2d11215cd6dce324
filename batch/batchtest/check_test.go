package batchtest_test

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
)

var fixture = fstest.MapFS{
	"a": {Data: []byte("a")}, "b": {Data: []byte("b")}, "config": {Data: []byte("old")},
	"link": {Data: []byte("a"), Mode: fs.ModeSymlink},
}

var ticks atomic.Int64

// openTools has honest tools, whose names are one word, and several that do more than they declare.
func openTools(dir string) (batch.Dispatcher, *batch.Options, error) {
	in := func(name string) string { return filepath.Join(dir, name) }
	var notes sync.Map
	dispatch := func(ctx context.Context, call batch.Call) (batch.Output, error) {
		var args struct{ Path string }
		if err := json.Unmarshal(call.Args, &args); err != nil {
			return batch.Output{}, err
		}
		path := in(args.Path)
		data, err := os.ReadFile(path)
		config, _ := os.ReadFile(in("config"))
		switch call.Name {
		case "save", "agent", "note_in_file", "explore_and_save":
			data, err = nil, errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, append(data, '+'), 0o644))
		case "note", "note_as_read":
			notes.Store(args.Path, true)
			data, err = nil, nil
		case "recall", "recall_unnamed", "recall_misnamed":
			_, noted := notes.Load(args.Path)
			data, err = strconv.AppendBool(nil, noted), nil
		case "forget":
			notes.Clear()
		case "log":
			data = []byte(strings.Repeat("x", 150_000))
		case "log_with_config":
			data = []byte(strings.Repeat("x", 150_000) + string(config) + strings.Repeat("x", 150_000))
		case "confirm":
			err = batch.Ask(ctx, func(context.Context) error { return nil })
		case "pause":
			err = batch.Ask(ctx, func(context.Context) error { return batch.ErrPause })
		case "stop":
			batch.Stop(ctx, nil)
		case "ln":
			err = os.Symlink("b", path)
		case "view_and_touch":
			err = os.WriteFile(path, data, 0o644)
		case "view_with_config":
			data = append(data, config...)
		case "view_clock":
			data = strconv.AppendInt(nil, ticks.Add(1), 10)
		case "save_with_backup":
			err = os.WriteFile(path+".bak", data, 0o644)
		case "save_config_copy":
			err = os.WriteFile(path, config, 0o644)
		case "save_by_removing":
			err = os.Remove(path)
		case "save_via_scratch":
			err = os.WriteFile(in("scratch"), append(data, '+'), 0o644)
			time.Sleep(time.Millisecond)
			err = errors.Join(err, os.Rename(in("scratch"), path))
		}
		return batch.Output{Text: string(data)}, err
	}
	named := func(kind batch.Kind, prefix string) batch.Tool {
		return func(call batch.Call) (batch.Access, error) {
			name, _, _ := batch.StringArg(call.Args, "path")
			return batch.Apart(kind, prefix+name)(call)
		}
	}
	explore := batch.ReadOnly(batch.Always(batch.KindDelegate))
	tools := map[string]batch.Tool{
		"note": named(batch.KindWrite, "note:"), "note_as_read": named(batch.KindRead, "note:"), "note_in_file": batch.Apart(batch.KindWrite),
		"recall": named(batch.KindRead, "note:"), "recall_misnamed": named(batch.KindRead, "notes:"),
		"recall_unnamed": batch.Apart(batch.KindRead), "recall_from_file": batch.Apart(batch.KindRead),
		"agent": batch.Always(batch.KindDelegate), "explore": explore, "explore_and_save": explore,
	}
	for _, name := range []string{"view", "view_and_touch", "view_with_config", "view_clock", "log", "log_with_config", "confirm"} {
		tools[name] = batch.Reads("path")
	}
	for _, name := range []string{"save", "save_with_backup", "save_config_copy", "save_by_removing", "save_via_scratch"} {
		tools[name] = batch.Writes("path")
	}
	return dispatch, &batch.Options{Policy: batch.Paths, Tools: tools}, nil
}

func calls(namesAndPaths ...string) (list []batch.Call) {
	for i := 0; i < len(namesAndPaths); i += 2 {
		list = append(list, batchtest.Call("", namesAndPaths[i], "path", namesAndPaths[i+1]))
	}
	return list
}

func TestCheckAcceptsHonestTools(t *testing.T) {
	honest := calls("view", "a", "save", "link", "view", "a", "save", "new/x", "save", "new/y", "view", "missing",
		"ln", "later", "save", "later", "view", "b", "save", "new/../a", "view", "a")
	assert.NoError(t, batchtest.Check(t.Context(), fixture, honest, openTools, nil))
}

func TestCheckAcceptsHonestResourcesDelegatesPromptsAndLongResults(t *testing.T) {
	for _, honest := range [][]batch.Call{
		calls("recall", "x", "note", "x", "recall", "x"),
		calls("note", "x", "save", "a", "forget", "a", "recall", "x", "note", "y", "agent", "a", "recall", "y", "view", "a"),
		calls("explore", "a", "agent", "a", "explore", "a", "view", "a", "save", "a", "explore", "a"),
		calls("confirm", "a", "confirm", "b", "save", "a"),
		calls("log", "a", "log", "a", "log", "b"),
	} {
		assert.NoError(t, batchtest.Check(t.Context(), fixture, honest, openTools, nil))
	}
}

func TestCheckDoesNotPassWithoutHavingChecked(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "a")
	for want, list := range map[string][]batch.Call{
		"nothing was checked": calls("veiw", "a"),
		"is rejected":         {{Name: "save", Args: []byte("{")}},
		"outside the copy":    calls("save", outside),
		"prompt say yes":      calls("view", "a", "pause", "a"),
		"batch was stopped":   calls("stop", "a", "view", "a"),
	} {
		err := batchtest.Check(t.Context(), fixture, list, openTools, nil)
		assert.ErrorContains(t, err, want)
		assert.NotErrorAs(t, err, new(*batchtest.DeclarationError))
	}
	elsewhere := func(string) (batch.Dispatcher, *batch.Options, error) { return openTools(t.TempDir()) }
	assert.ErrorContains(t, batchtest.Check(t.Context(), fixture, calls("save", "a"), elsewhere, nil), "changed nothing")
}

func TestCheckNamesTheCallWhoseDeclarationIsWrong(t *testing.T) {
	for name, test := range map[string]struct {
		calls   []batch.Call
		index   int
		problem string
	}{
		"a read that wrote":     {calls("view", "b", "view_and_touch", "a"), 1, `declared a read, but changed "a"`},
		"a stray write":         {calls("save_with_backup", "a", "view", "b"), 0, `changed "a.bak", which it did not declare`},
		"a write that removed":  {calls("save_by_removing", "a"), 0, "only a barrier may"},
		"an undeclared read":    {calls("view", "b", "save", "config", "view_with_config", "a"), 2, `call 1 ("save"), which changes ["config"]`},
		"read too late":         {calls("view_with_config", "a", "save", "config"), 0, `returned "aold+", and "aold" in the plain loop`},
		"a read in a write":     {calls("save", "config", "save_config_copy", "a", "view", "a"), 1, `left "a" otherwise`},
		"a shared scratch":      {calls("save_via_scratch", "a", "save_via_scratch", "b"), -1, "ran beside it"},
		"past the budget":       {calls("log_with_config", "a", "save", "config"), 0, `which changes ["config"]`},
		"apart, and wrote":      {calls("view", "b", "note_in_file", "a"), 1, `declared apart, but changed "a"`},
		"apart, and read":       {calls("view", "b", "recall_from_file", "a"), 1, "declared apart, but needs the files"},
		"a missing resource":    {calls("note", "x", "agent", "a", "recall_unnamed", "x"), 2, `call 0 ("note"), a write of the resources ["note:x"]`},
		"a wrong resource":      {calls("note", "x", "recall_misnamed", "x"), 1, `as a read of the resources ["notes:x"]`},
		"a resource's mode":     {calls("note_as_read", "x", "recall", "x"), 1, `call 0 ("note_as_read"), a read of the resources`},
		"a delegate that wrote": {calls("explore_and_save", "a"), 0, `read-only delegate, but changed "a"`},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var wrong *batchtest.DeclarationError
				require.ErrorAs(t, batchtest.Check(t.Context(), fixture, test.calls, openTools, nil), &wrong)
				assert.Contains(t, wrong.Problem, test.problem)
				if test.index >= 0 {
					assert.Equal(t, test.index, wrong.Index)
				}
			})
		})
	}
}

func TestCheckBlamesNobodyForWhatVariesAnyway(t *testing.T) {
	err := batchtest.Check(t.Context(), fixture, calls("view_clock", "a"), openTools, nil)
	assert.ErrorContains(t, err, "two plain loops disagree")
	assert.NotErrorAs(t, err, new(*batchtest.DeclarationError))

	assert.NoError(t, batchtest.Check(t.Context(), fixture, calls("view_clock", "a", "save_with_backup", "b", "save", "a"), openTools, &batchtest.CheckOptions{
		Equal:  func(a, b batch.Result) bool { return a.Status == b.Status },
		Ignore: func(name string) bool { return filepath.Ext(name) == ".bak" },
	}))
}

func TestCheckRefusesAFixtureThatLinksToRealFiles(t *testing.T) {
	real := filepath.Join(t.TempDir(), "real")
	err := batchtest.Check(t.Context(), fstest.MapFS{"out": {Data: []byte(real), Mode: fs.ModeSymlink}}, calls("save", "out"), openTools, nil)
	assert.ErrorContains(t, err, "leads out of the fixture")
	assert.NoFileExists(t, real)
}
