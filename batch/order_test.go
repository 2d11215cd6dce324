package batch_test

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/batchtest"
	"github.com/toolbatch/toolbatch/preflight"
)

var sixCalls = []batch.Call{read("0", "a"), read("1", "b"), edit("2", "c"), edit("3", "d"), read("4", "e"), read("5", "c")}

func TestSixCallsTakeTheLeastTimeThatThePolicyAllows(t *testing.T) {
	want := map[batch.Policy]time.Duration{batch.Segments: 80 * ms, batch.Paths: 40 * ms, batch.Serial: 120 * ms}
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		assert.Equal(t, want[policy], r.timed(batch.Options{Policy: policy}, sixCalls...))
		r.InOrder("2", "5")
	})
}

func TestConflictsHoldInBothOrders(t *testing.T) {
	web := batchtest.Call("", "Web")
	for name, test := range map[string]struct {
		a, b                batch.Call
		inSegments, inPaths bool // whether they overlap
	}{
		"reads of one file":           {read("", "a"), read("", "a"), true, true},
		"read and search":             {read("", "a"), grep("", "."), true, true},
		"read and write of one file":  {read("", "a"), edit("", "a"), false, false},
		"read and write apart":        {read("", "a"), edit("", "b"), false, true},
		"writes of one file":          {edit("", "a"), edit("", "./a"), false, false},
		"writes apart":                {edit("", "d/a"), edit("", "d/b"), false, true},
		"a name that starts another":  {edit("", "d"), edit("", "dd/a"), false, true},
		"folder read, write below":    {read("", "d"), edit("", "d/e/a"), false, false},
		"folder write, read below":    {edit("", "d"), read("", "d/e/a"), false, false},
		"folder write, write below":   {edit("", "d"), edit("", "d/e/a"), false, false},
		"read above the root":         {read("", ".."), edit("", "a"), false, false},
		"outside the root, one file":  {read("", "../x/a"), edit("", "../x/a"), false, false},
		"outside the root, apart":     {read("", "../x/a"), edit("", "x/a"), false, true},
		"search and write elsewhere":  {grep("", "src"), edit("", ".gitignore"), false, false},
		"letter case":                 {edit("", "README"), read("", "readme"), false, false},
		"NFC and NFD":                 {edit("", "caf\u00e9"), read("", "cafe\u0301"), false, false},
		"symlink":                     {edit("", "link"), read("", "file"), false, false},
		"dangling symlink":            {edit("", "dangling"), read("", "unborn"), false, false},
		"dot-dot after a symlink":     {edit("", "deep/../a"), read("", "target/a"), false, false},
		"hard link and any file":      {edit("", "hard"), read("", "other"), false, false},
		"no file and write":           {web, edit("", "a"), false, true},
		"no file and barrier":         {web, bash(""), false, false},
		"barriers":                    {bash(""), bash(""), false, false},
		"no path given":               {raw("Read", `{}`), read("", "a"), false, false},
		"dot-dot after a missing dir": {read("", "missing/../b"), read("", "a"), false, false},
		"delegates":                   {task(""), task(""), true, true},
		"delegate and read":           {task(""), read("", "a"), false, false},
		"delegate and control":        {task(""), raw("TaskList", ""), false, false},
	} {
		t.Run(name, func(t *testing.T) {
			for policy, overlap := range map[batch.Policy]bool{batch.Segments: test.inSegments, batch.Paths: test.inPaths, batch.Serial: false} {
				for _, calls := range [][]batch.Call{{test.a, test.b}, {test.b, test.a}} {
					inBubble(t, func(t *testing.T, r *rig) {
						r.mkdir("target/sub")
						r.create("file")
						r.create("linked")
						r.symlink("file", "link")
						r.symlink("unborn", "dangling")
						r.symlink("target/sub", "deep")
						require.NoError(t, os.Link(r.path("linked"), r.path("hard")))
						tools := batch.DefaultTools()
						tools["Web"] = batch.Always(batch.KindRead)
						calls[0].ID, calls[1].ID = "first", "second"
						r.timed(batch.Options{Policy: policy, Tools: tools, Locker: noLocks{}}, calls...)
						if overlap {
							r.Overlapped("first", "second")
						} else {
							r.InOrder("first", "second")
						}
					})
				}
			}
		})
	}
}

func TestACallWithPathsInOneFolderDoesNotWaitForItself(t *testing.T) {
	index := func(batch.Call) (batch.Access, error) {
		return batch.Access{Kind: batch.KindWrite, Reads: []string{"d", "d/index"}, Writes: []string{"d/index", "d/index"}}, nil
	}
	tools := batch.DefaultTools()
	tools["Index"] = index
	inBubble(t, func(t *testing.T, r *rig) {
		r.timed(batch.Options{Policy: batch.Paths, Tools: tools, Locker: noLocks{}},
			edit("before", "d/a"), batchtest.Call("index", "Index"), edit("after", "d/b"), read("apart", "e"))
		r.InOrder("before", "index", "after")
		r.Overlapped("before", "apart")
	})
}

func TestPathsAreResolvedAfterAnEarlierBarrierOrDelegate(t *testing.T) {
	for _, linker := range []batch.Call{bash("ln"), task("ln")} {
		underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
			r.On("ln").Takes(ms)
			r.then("ln", func(context.Context, batch.Call) { r.symlink("b", "a") })
			var bound batch.Binding
			r.then("write", func(ctx context.Context, call batch.Call) { bound, _ = batch.Bound(ctx, call) })
			r.run(batch.Options{Policy: policy}, linker, edit("write", "a"))
			assert.Equal(t, []string{r.path("b")}, bound.Writes)
		})
	}
}

func TestAFolderIsResolvedAgainAfterItsLinkMayHaveChanged(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.symlink("one", "d")
		relink := func(target string) {
			require.NoError(t, os.Remove(r.path("d")))
			r.symlink(target, "d")
		}
		r.then("ln", func(context.Context, batch.Call) { relink("two") })
		var seen []string
		r.then("read", func(ctx context.Context, call batch.Call) {
			bound, _ := batch.Bound(ctx, call)
			seen = append(seen, bound.Reads...)
		})
		b := r.executor(batch.Options{EagerEffects: true}).Begin(t.Context())
		for _, call := range []batch.Call{read("read", "d/a"), bash("ln"), read("read", "d/a")} {
			b.Add(call)
		}
		time.Sleep(ms)
		relink("three")
		b.Add(read("read", "d/a"))
		b.Finish(nil)
		assert.Equal(t, []string{r.path("one/a"), r.path("two/a"), r.path("three/a")}, seen)
	})
}

func TestDotDotAfterAFolderThatAnEarlierWriteMakesIsResolved(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.On("write").Takes(ms)
		r.then("write", func(context.Context, batch.Call) { r.mkdir("new") })
		var bound batch.Binding
		r.then("read", func(ctx context.Context, call batch.Call) { bound, _ = batch.Bound(ctx, call) })
		r.run(batch.Options{Policy: policy}, edit("write", "new/x"), read("read", "new/../a"))
		assert.Equal(t, batch.Access{Kind: batch.KindRead, Reads: []string{r.path("a")}}, bound.Access)
	})
}

func TestRelativePathsStartAtTheRootAndNotTheWorkingDirectory(t *testing.T) {
	t.Chdir("/")
	inBubble(t, func(_ *testing.T, r *rig) {
		r.timed(batch.Options{Policy: batch.Paths, Root: "/ws"}, edit("relative", "a"), edit("absolute", "/ws/a"), edit("other", "/a"))
		r.InOrder("relative", "absolute")
		r.Overlapped("relative", "other")
	})
}

func TestRootDefaultsToTheWorkingDirectoryAtNew(t *testing.T) {
	dir := resolvedTempDir(t)
	t.Chdir(dir)
	exec, err := batch.New(func(ctx context.Context, call batch.Call) (batch.Output, error) {
		bound, _ := batch.Bound(ctx, call)
		return batch.Output{Text: bound.Root}, nil
	}, nil)
	require.NoError(t, err)
	t.Chdir(t.TempDir())
	assert.Equal(t, dir, exec.Run(t.Context(), reads(1))[0].Output.Text)
}

func TestCallsThatShareAnIDOrANameEachGetTheirOwnResult(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		r.On("same").Do(func(_ context.Context, call batch.Call) (batch.Output, error) {
			return batch.Output{Text: string(call.Args)}, nil
		})
		calls := []batch.Call{read("same", "a"), read("same", "b"), edit("same", "c")}
		for i, result := range r.run(batch.Options{Policy: policy}, calls...) {
			assert.Equal(t, batch.Result{Call: calls[i], Output: batch.Output{Text: string(calls[i].Args)}, Status: batch.StatusSucceeded}, result)
		}
	})
}

func TestLaterCallsWaitUntilAStartedDelegateSettles(t *testing.T) {
	underEachPolicy(t, func(t *testing.T, r *rig, policy batch.Policy) {
		var settled func()
		r.then("writer", func(ctx context.Context, _ batch.Call) { settled = batch.Started(ctx) })
		wait := r.start(t.Context(), batch.Options{Policy: policy},
			task("writer"), task("sibling"), batchtest.Call("list", "TaskList"), read("read", "a"))
		r.InOrder("sibling", "list")
		r.NotStarted("read")
		settled()
		settled()
		assert.Equal(t, batch.StatusSucceeded, wait()[3].Status)
	})
}

func TestBackgroundDelegatesStartInSourceOrder(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		var order []string
		for i, id := range []string{"a", "b", "c"} {
			r.On(id).Takes(time.Duration(3-i) * ms)
			r.then(id, func(context.Context, batch.Call) { order = append(order, id) })
		}
		background := func(batch.Call) (batch.Access, error) {
			return batch.Access{Kind: batch.KindDelegate, Background: true}, nil
		}
		r.run(batch.Options{Tools: map[string]batch.Tool{"Task": background}}, task("a"), task("b"), task("c"))
		assert.Equal(t, []string{"a", "b", "c"}, order)
	})
}

func TestAFolderIsResolvedAgainWheneverTimeHasPassed(t *testing.T) {
	for _, gap := range []string{"hook", "wait", "stream", "quick barrier"} {
		inBubble(t, func(t *testing.T, r *rig) {
			r.mkdir("old")
			r.mkdir("new")
			r.symlink("old", "link")
			reaim := func() {
				assert.NoError(t, os.Remove(r.path("link")))
				r.symlink("new", "link")
			}
			r.then("last", func(ctx context.Context, call batch.Call) {
				bound, _ := batch.Bound(ctx, call)
				assert.Equal(t, []string{r.path("new/b")}, bound.Reads, gap)
			})
			first, last := edit("first", "link/a"), read("last", "link/b")
			switch gap {
			case "hook":
				r.run(batch.Options{Before: func(context.Context, *batch.Call) error { reaim(); return nil }}, first, last)
			case "wait":
				r.On("first").Takes(time.Second)
				time.AfterFunc(ms, reaim)
				r.run(batch.Options{Sink: new(preflight.Transcript)}, edit("first", "AGENTS.md"), read("waits", "link/a"), last)
			case "quick barrier":
				r.then("ln", func(context.Context, batch.Call) { reaim() })
				tools := batch.DefaultTools()
				tools["Read"] = func(call batch.Call) (batch.Access, error) {
					time.Sleep(ms) // the barrier is over before preparation has to wait for it
					return batch.Reads("file_path")(call)
				}
				r.run(batch.Options{Tools: tools}, first, bash("ln"), last)
			case "stream":
				b := r.executor(batch.Options{}).Begin(t.Context())
				b.Add(first)
				time.Sleep(ms)
				reaim()
				b.Add(last)
				b.Finish(nil)
			}
		})
	}
}
