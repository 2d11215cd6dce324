// Package relaytest holds what the tests and benchmarks of the framework, MCP
// and tracing adapters share: a few tools, and responses that call them.
package relaytest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

// Args are the arguments of Read and Edit.
type Args struct {
	Path string `json:"path"`
	Text string `json:"text,omitempty"`
}

// Calls returns the calls for lines such as "Read a" and "Edit a text", with ids from "0".
func Calls(lines ...string) []batch.Call {
	calls := make([]batch.Call, len(lines))
	for i, line := range lines {
		words := append(strings.Fields(line), "", "")
		args, _ := json.Marshal(Args{Path: words[1], Text: words[2]}) // strings always encode
		calls[i] = batch.Call{ID: strconv.Itoa(i), Name: words[0], Args: args}
	}
	return calls
}

// EditEditRead loses an edit or reads stale text unless it runs in order.
func EditEditRead() []batch.Call { return Calls("Edit a 1", "Edit a 2", "Read a") }

// SixCalls takes two rounds under [batch.Paths], and four under [batch.Segments].
func SixCalls() []batch.Call {
	return Calls("Read a", "Read b", "Edit c 1", "Edit d 2", "Read e", "Read c")
}

// Options returns options with the Paths policy, and a root and locks of their own.
func Options(tb testing.TB) *batch.Options {
	return &batch.Options{Root: tb.TempDir(), Policy: batch.Paths, Locker: new(pathlock.PathMutex)}
}

// Meddle is a Before hook. It rejects call "0" with "no", points call "1" from
// file b at file a, makes call "2" a Read, and stops the batch at call "3".
func Meddle(ctx context.Context, call *batch.Call) error {
	switch call.ID {
	case "0":
		return errors.New("no")
	case "1":
		call.Args = bytes.Replace(call.Args, []byte(`"b"`), []byte(`"a"`), 1)
	case "2":
		call.Name = "Read"
	case "3":
		batch.Stop(ctx, nil)
	}
	return nil
}

// Files is a folder in memory. Each call takes Delay, and nothing keeps two
// edits from overlapping. The zero Files is empty and has no delay.
type Files struct {
	Delay time.Duration
	texts sync.Map
}

// Text returns a file's content.
func (f *Files) Text(path string) string {
	value, _ := f.texts.Load(path)
	text, _ := value.(string)
	return text
}

// Run runs a call. Edit appends its text, and any other name reads.
func (f *Files) Run(ctx context.Context, name, arguments string) (string, error) {
	var args Args
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "", err
	}
	text := f.Text(args.Path)
	select {
	case <-time.After(f.Delay):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if name != "Edit" {
		return args.Path + "=" + text, nil
	}
	f.texts.Store(args.Path, text+args.Text)
	return "ok", nil
}

// BenchmarkSizes times a response of two calls, with small arguments and with
// 1 and 10 MB. prepare returns the work to time, with the adapter or without.
func BenchmarkSizes(b *testing.B, prepare func(b *testing.B, calls []batch.Call, adapted bool) func()) {
	for _, megabytes := range []int{0, 1, 10} {
		calls := Calls("Read a", "Edit b x"+strings.Repeat("x", megabytes<<20))
		for _, adapted := range []bool{false, true} {
			b.Run(fmt.Sprintf("MB=%d/adapter=%t", megabytes, adapted), func(b *testing.B) {
				work := prepare(b, calls, adapted)
				b.ReportAllocs()
				for b.Loop() {
					work()
				}
			})
		}
	}
}
