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
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// A world is a real folder with aliased names, and naive tools that leave paths
// to the operating system and dawdle between reading and writing.
// It also has notes, which are no files, and a user who is asked from inside the tools.
type world struct {
	root string
	user dialog

	mu    sync.Mutex
	notes map[string]string
	ran   []string
}

var spellings = []string{
	"a", "./a", "link", "dir/../a", "b", "hard", "dir/c", "alias/c", "deep/../c", "dir/new", "alias/new",
	"dangling", "unborn", "moved", "made/x", "made/../a", "dir", "dir/sub/d", "deep/d",
}

func newWorld(t *testing.T) *world {
	return newWorldAt(t, t.TempDir())
}

func newWorldAt(t *testing.T, root string) *world {
	w := &world{root: root, user: dialog{t: t}, notes: map[string]string{}}
	require.NoError(t, errors.Join(
		os.RemoveAll(root),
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
	Asks, Refuses bool // the tool asks, and the user says no
	Hangs         bool // until its timeout
	RewrittenPath string
}

func randomCalls(random *rand.Rand) []batch.Call {
	names := []string{"Read", "Read", "Read", "Edit", "Edit", "Write", "Write", "Grep", "Copy", "Link", "Note", "Recall", "Explore", "Command"}
	// A few spellings for each batch make collisions likely.
	offset := random.IntN(len(spellings))
	pick := func() string { return spellings[(offset+random.IntN(6))%len(spellings)] }
	calls := make([]batch.Call, 2+random.IntN(14))
	for i := range calls {
		args := worldArgs{Path: pick(), From: pick(), Delay: time.Duration(random.IntN(10)) * ms, Fail: random.IntN(10) == 0, Deny: random.IntN(10) == 0}
		args.Asks, args.Refuses, args.Hangs = random.IntN(3) == 0, random.IntN(4) == 0, random.IntN(20) == 0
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
	for name, kind := range map[string]batch.Kind{"Note": batch.KindWrite, "Recall": batch.KindRead} {
		tools[name] = func(call batch.Call) (batch.Access, error) {
			topic, _, _ := batch.StringArg(call.Args, "path")
			return batch.Apart(kind, topicOf(topic))(call)
		}
	}
	tools["Explore"] = batch.ReadOnly(batch.Always(batch.KindDelegate))
	tools["Command"] = hostTools()["make"]
	return tools
}

func topicOf(path string) string { return strconv.Itoa(len(path) % 2) }

// worldTimeout is more than a tool needs, and less than the user takes.
const worldTimeout = 30 * ms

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

const notAnswered = "the prompt was not answered"

func (w *world) dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	var args worldArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return batch.Output{}, err
	}
	w.mu.Lock()
	w.ran = append(w.ran, call.ID)
	w.mu.Unlock()
	time.Sleep(args.Delay)
	if args.Hangs {
		_ = sleep(ctx, time.Hour) // the plain loop has no timeout
		return batch.Output{Text: "gave up"}, nil
	}
	// Delegates are left out of the order of prompts.
	if args.Asks && call.Name != "Explore" {
		if err := batch.Ask(ctx, w.user.yesAfter(call.ID, 2*worldTimeout)); err != nil {
			return batch.Output{Text: notAnswered}, err
		}
		if args.Refuses {
			return batch.Output{}, errDenied
		}
	}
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
	if call.Name == "Link" {
		w.note(call, topicOf(args.Path)) // an unknown tool may touch anything
	}
	switch call.Name {
	case "Grep", "Explore":
		return fmt.Sprint(w.snapshot()), nil
	case "Note", "Recall":
		return w.note(call, topicOf(args.Path)), nil
	case "Link", "Command":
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

func (w *world) note(call batch.Call, topic string) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	if call.Name != "Recall" {
		w.notes[topic] += " " + call.ID
	}
	return w.notes[topic]
}

func (w *world) assertSame(t *testing.T, other *world) {
	assert.Equal(t, w.snapshot(), other.snapshot())
	assert.Equal(t, w.notes, other.notes)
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
