package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// A world is a real folder with aliased names, and naive tools that leave paths
// to the operating system and dawdle between reading and writing.
type world struct{ root string }

var spellings = []string{
	"a", "./a", "link", "dir/../a", "b", "hard", "dir/c", "alias/c", "deep/../c", "dir/new", "alias/new",
	"dangling", "unborn", "moved", "made/x", "made/../a", "dir", "dir/sub/d", "deep/d",
}

func newWorld(t *testing.T) *world {
	w := &world{t.TempDir()}
	require.NoError(t, errors.Join(
		os.MkdirAll(w.path("dir/sub"), 0o755),
		os.WriteFile(w.path("a"), []byte("a"), 0o644),
		os.WriteFile(w.path("b"), []byte("b"), 0o644),
		os.WriteFile(w.path("dir/c"), []byte("c"), 0o644),
		os.Link(w.path("b"), w.path("hard")),
		os.Symlink("a", w.path("link")),
		os.Symlink(w.path("dir"), w.path("alias")),
		os.Symlink("dir/sub", w.path("deep")),
		os.Symlink("unborn", w.path("dangling")),
	))
	return w
}

// path does not clean the name, which would drop "link/.." unseen.
func (w *world) path(name string) string { return w.root + "/" + name }

type worldArgs struct {
	Path          string `json:"path"`
	From          string
	Delay         time.Duration
	Fail, Deny    bool
	RewrittenPath string
}

func randomCalls(random *rand.Rand) []batch.Call {
	names := []string{"Read", "Read", "Read", "Edit", "Edit", "Write", "Write", "Grep", "Copy", "Link"}
	// A few spellings for each batch make collisions likely.
	offset := random.IntN(len(spellings))
	pick := func() string { return spellings[(offset+random.IntN(6))%len(spellings)] }
	calls := make([]batch.Call, 2+random.IntN(14))
	for i := range calls {
		args := worldArgs{Path: pick(), From: pick(), Delay: time.Duration(random.IntN(10)) * ms, Fail: random.IntN(10) == 0, Deny: random.IntN(10) == 0}
		if random.IntN(8) == 0 {
			args.RewrittenPath = pick()
		}
		data, _ := json.Marshal(args)
		calls[i] = batch.Call{ID: strconv.Itoa(i), Name: names[random.IntN(len(names))], Args: data}
	}
	return calls
}

func worldTools() map[string]batch.Tool {
	tools := batch.DefaultTools()
	tools["Copy"] = func(call batch.Call) (batch.Access, error) {
		var args worldArgs
		err := json.Unmarshal(call.Args, &args)
		return batch.Access{Kind: batch.KindWrite, Reads: []string{args.From}, Writes: []string{args.Path}}, err
	}
	return tools
}

func worldBefore(_ context.Context, call *batch.Call) (err error) {
	var args worldArgs
	if err := json.Unmarshal(call.Args, &args); err != nil || args.Deny {
		return errDenied
	}
	time.Sleep(args.Delay / 4)
	if args.RewrittenPath != "" {
		args.Path = args.RewrittenPath
		call.Args, err = json.Marshal(args)
	}
	return err
}

func (w *world) dispatch(_ context.Context, call batch.Call) (batch.Output, error) {
	var args worldArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return batch.Output{}, err
	}
	time.Sleep(args.Delay)
	text, err := w.apply(call, args)
	if err != nil {
		return batch.Output{}, errors.New(strings.ReplaceAll(err.Error(), w.root, ""))
	}
	if args.Fail {
		return batch.Output{Text: text}, errTool
	}
	return batch.Output{Text: text}, nil
}

func (w *world) apply(call batch.Call, args worldArgs) (string, error) {
	path, source := w.path(args.Path), w.path(args.Path)
	switch call.Name {
	case "Grep":
		return fmt.Sprint(w.snapshot()), nil
	case "Link":
		_ = os.Remove(path) // fails harmlessly on a missing file or a full folder
		return "", os.Symlink(w.path(args.From), path)
	case "Write":
		if args.Path == "made/x" {
			_ = os.Mkdir(w.path("made"), 0o755) // the write reports what matters
		}
		return "", os.WriteFile(path, []byte(call.ID), 0o644)
	case "Copy":
		source = w.path(args.From)
	}
	if entries, err := os.ReadDir(source); err == nil {
		return fmt.Sprint(entries), nil
	}
	data, err := os.ReadFile(source)
	if err != nil || call.Name == "Read" {
		return string(data), err
	}
	time.Sleep(args.Delay)
	return "", os.WriteFile(path, append(data, " "+call.ID...), 0o644)
}

func (w *world) snapshot() map[string]string {
	files := map[string]string{}
	_ = fs.WalkDir(os.DirFS(w.root), ".", func(name string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(filepath.Join(w.root, name))
		}
		files[name] = fmt.Sprint(entry.Type(), " ", string(data), " ", err)
		return nil
	})
	return files
}
