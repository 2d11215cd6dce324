package timeline_test

import (
	"bytes"
	"context"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/timeline"
	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/preflight"
)

const ms = time.Millisecond

func call(name, file string) batch.Call {
	args, _ := json.Marshal(map[string]string{"file_path": file})
	return batch.Call{Name: name, Args: args}
}

func sleeps(d time.Duration) batch.Dispatcher {
	return func(context.Context, batch.Call) (batch.Output, error) {
		time.Sleep(d)
		return batch.Output{}, nil
	}
}

func newExecutor(t testing.TB, onEvent func(batch.Event), dispatch batch.Dispatcher, opts batch.Options) *batch.Executor {
	opts.Root, opts.OnEvent = "/ws", onEvent
	opts.Resolver = func(_ context.Context, root, name string) (preflight.Path, error) {
		return preflight.Path{Name: path.Join(root, name)}, nil
	}
	if opts.Locker == nil {
		opts.Locker = new(pathlock.PathMutex)
	}
	exec, err := batch.New(dispatch, &opts)
	require.NoError(t, err)
	return exec
}

// svgText parses the picture, and returns its text and the number of elements of each class.
func svgText(t testing.TB, timelines ...timeline.Timeline) (string, map[string]int) {
	var svg bytes.Buffer
	require.NoError(t, timeline.WriteSVG(&svg, timelines...))
	var text strings.Builder
	classes := map[string]int{}
	for decoder := xml.NewDecoder(&svg); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return text.String(), classes
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.StartElement:
			require.Contains(t, " svg style rect path text g title ", " "+token.Name.Local+" ")
			for _, attr := range token.Attr {
				require.NotRegexp(t, `NaN|Inf|^-|%!`, attr.Value)
				if attr.Name.Local == "class" {
					classes[attr.Value]++
				}
			}
		}
	}
}

func TestEveryPhaseIsDrawnWhereItHappened(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		b := newExecutor(t, rec.Record, sleeps(40*ms), batch.Options{Policy: batch.Paths,
			Before: func(_ context.Context, c *batch.Call) error {
				if c.Name == "Edit" {
					time.Sleep(20 * ms)
				}
				return nil
			},
		}).Begin(t.Context())
		for _, c := range []batch.Call{call("Read", "a"), call("Edit", "src/b"), call("Read", "src/b")} {
			time.Sleep(80 * ms)
			b.Add(c)
		}
		b.Finish(nil)
		assert.Equal(t, `0                            320ms
|························========| batch 1: 3 calls  tool wait 80ms; streamed 240ms
|········████                    |  #0 Read a        ran 40ms
|        ········++------████    |  #1 Edit src/b    ran 40ms; waited 60ms for the response; prepared 20ms
|                ········----████|  #2 Read src/b    ran 40ms; waited 40ms for #1 (path)
· streaming  + preparing  - waiting  █ running  = tool wait
`, rec.Timeline().String())

		text, classes := svgText(t, rec.Timeline())
		assert.Contains(t, text, "waited 40ms for #1 (path)")
		for class, want := range map[string]int{"stream": 4, "prepare": 1, "wait": 2, "run": 3, "total": 1} {
			assert.Equal(t, want+1, classes[class], "%s, with its legend", class)
		}
	})
}

func TestBackgroundDelegateIsNestedAndLastsUntilItSettles(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		child := newExecutor(t, rec.Record, sleeps(80*ms), batch.Options{})
		parent := newExecutor(t, rec.Record, func(ctx context.Context, c batch.Call) (batch.Output, error) {
			if c.Name == "Task" {
				settled := batch.Started(ctx)
				go func() {
					defer settled()
					child.Run(batch.Detach(ctx), []batch.Call{call("Edit", "a"), call("Edit", "b")})
				}()
			}
			return sleeps(40*ms)(ctx, c)
		}, batch.Options{})
		parent.Run(t.Context(), []batch.Call{{Name: "Task"}, call("Read", "a"), call("Read", "b")})
		assert.Equal(t, `0                            200ms
|================================| batch 1: 3 calls    tool wait 200ms
|██████▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒▒      |  #0 Task            ran 40ms; background 120ms
|==========================      |   batch 2: 2 calls  tool wait 160ms
|█████████████                   |    #0 Edit a        ran 80ms
|-------------█████████████      |    #1 Edit b        ran 80ms; waited 80ms for #0 (segment)
|--------------------------██████|  #1 Read a          ran 40ms; waited 160ms for #0 (settle) and #0 (kind)
|--------------------------██████|  #2 Read b          ran 40ms; waited 160ms for #1 (preparation)
- waiting  █ running  ▒ background  = tool wait
`, rec.Timeline().String())
	})
}

func TestWaitsOutsideTheBatchAreNamed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		var wg sync.WaitGroup
		opts := batch.Options{Locker: new(pathlock.PathMutex), Limit: 1}
		for _, calls := range [][]batch.Call{{call("Edit", "a")}, {call("Read", "a")}, {call("Read", "b"), call("Read", "c")}} {
			exec := newExecutor(t, rec.Record, sleeps(10*ms), opts)
			wg.Go(func() { exec.Run(t.Context(), calls) })
			synctest.Wait()
		}
		wg.Wait()
		assert.Contains(t, rec.Timeline().String(), "waited 10ms for a lock on a")
		assert.Contains(t, rec.Timeline().String(), "waited 10ms for a slot")
	})
}

func TestCallsThatDidNotSucceedSayHowTheyEnded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		b := newExecutor(t, rec.Record, func(context.Context, batch.Call) (batch.Output, error) {
			return batch.Output{}, errors.New("no")
		}, batch.Options{}).Begin(t.Context())
		b.Add(call("Read", "a"))
		b.Add(batch.Call{Name: "Read", Args: []byte("{")})
		b.Add(call("Edit", "b"))
		synctest.Wait()
		during := rec.Timeline()
		b.Finish(io.ErrUnexpectedEOF)

		assert.Regexp(t, `(?s)broke off.*#0 Read a +failed.*#1 Read +rejected.*#2 Edit b +skipped`, rec.Timeline().String())
		assert.Regexp(t, `#2 Edit b +unfinished`, during.String(), "a snapshot does not change")
		_, classes := svgText(t, rec.Timeline())
		assert.Equal(t, 1, classes["fail"], "a run of no length still shows")
	})
}

func TestEmptyTimelinesCanBeDrawn(t *testing.T) {
	var rec timeline.Recorder
	assert.Equal(t, "no batches\n", rec.Timeline().String())
	newExecutor(t, rec.Record, sleeps(0), batch.Options{}).Run(t.Context(), nil)
	text, _ := svgText(t, timeline.Timeline{}, rec.Timeline())
	assert.Regexp(t, `(?s)no batches.*batch 1: 0 calls`, text)
	svgText(t)
}

func TestResetDropsBatchesUnderWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rec timeline.Recorder
		exec := newExecutor(t, rec.Record, sleeps(ms), batch.Options{})
		b := exec.Begin(t.Context())
		b.Add(call("Read", "old"))
		synctest.Wait()
		rec.Reset()
		b.Finish(nil)
		exec.Run(t.Context(), []batch.Call{call("Read", "new")})
		assert.NotContains(t, rec.Timeline().String(), "old")
		assert.Contains(t, rec.Timeline().String(), "#0 Read new")
	})
}

func TestPathsAreShownFromRoot(t *testing.T) {
	var rec timeline.Recorder
	exec := newExecutor(t, rec.Record, sleeps(0), batch.Options{})
	exec.Run(t.Context(), []batch.Call{call("Read", "src/a/x"), call("Read", "src/ab/y")})
	drawing := rec.Timeline()
	assert.Contains(t, drawing.String(), "Read ab/y")
	drawing.Root = "/ws/src/a"
	assert.Regexp(t, `(?s)Read x .*Read /ws/src/ab/y`, drawing.String())

	exec.Run(t.Context(), []batch.Call{call("Read", "../etc/z")})
	assert.Contains(t, rec.Timeline().String(), "Read /etc/z")
}

func TestRecorderKeepsNoContextArgumentsOrOutput(t *testing.T) {
	type key struct{}
	rec := timeline.Recorder{Label: func(c batch.Call) string { return string(c.Args[:4]) }}
	value := new([64]byte)
	kept := []weak.Pointer[byte]{weak.Make(&value[0])}
	newExecutor(t, rec.Record, func(_ context.Context, c batch.Call) (batch.Output, error) {
		output := make([]byte, 64)
		kept = append(kept, weak.Make(&c.Args[0]), weak.Make(&output[0]))
		return batch.Output{Value: output}, nil
	}, batch.Options{}).Run(context.WithValue(t.Context(), key{}, value), []batch.Call{call("Read", "a/long/name")})

	assert.Eventually(t, func() bool {
		runtime.GC()
		return kept[0].Value() == nil && kept[1].Value() == nil && kept[2].Value() == nil
	}, 5*time.Second, ms, "the executor's last goroutine may still be exiting")
	assert.Contains(t, rec.Timeline().String(), `#0 Read {"fi`)
}

// fanIn runs writes and then searches, n in all, so that most waits name many calls.
func fanIn(t testing.TB, onEvent func(batch.Event), n int) {
	calls := make([]batch.Call, n)
	for i := range calls {
		calls[i] = call([]string{"Write", "Grep"}[2*i/n], fmt.Sprint("f", i))
	}
	b := newExecutor(t, onEvent, sleeps(0), batch.Options{Policy: batch.Paths}).Begin(t.Context())
	for _, c := range calls {
		b.Add(c)
	}
	b.Finish(nil)
}

func TestSizeGrowsWithTheCallsAndNotTheirPairs(t *testing.T) {
	const n = 10_000
	var rec timeline.Recorder
	fanIn(t, rec.Record, n)
	text := rec.Timeline().String()
	assert.Equal(t, n+1, strings.Count(text, "\n|"))
	assert.Less(t, len(text), 300*n)
	var svg bytes.Buffer
	require.NoError(t, timeline.WriteSVG(&svg, rec.Timeline()))
	assert.Equal(t, n+1, bytes.Count(svg.Bytes(), []byte("<g>")))
	assert.Less(t, svg.Len(), 1000*n)
}

func TestWriteSVGReturnsTheWritersError(t *testing.T) {
	r, w := io.Pipe()
	require.NoError(t, r.Close())
	assert.ErrorIs(t, timeline.WriteSVG(w), io.ErrClosedPipe)
}
