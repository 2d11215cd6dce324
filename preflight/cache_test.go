package preflight_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/internal/depends"
	"github.com/toolbatch/toolbatch/preflight"
)

func TestEachFileIsReadOncePerPrompt(t *testing.T) {
	p, box := remote(t, files{"AGENTS.md": "root", "a/AGENTS.md": "a"}, options{})
	var wg sync.WaitGroup
	for i := range 100 {
		wg.Go(func() { p.load(fmt.Sprintf("a/%d/x", i%3)) })
	}
	wg.Wait()
	assert.Equal(t, map[string]int{"AGENTS.md": 1, "a/AGENTS.md": 1}, box.opens)
	p.Reset()
	p.load("a/x")
	assert.Equal(t, map[string]int{"AGENTS.md": 2, "a/AGENTS.md": 2}, box.opens)
}

func TestInstructionsCannotBeChanged(t *testing.T) {
	p := onDisk(t, files{"AGENTS.md": "old"}, nil)
	in := p.load("x")
	in.Sections()[0].Text = "scribble"
	p.write("AGENTS.md", "new")
	assert.Equal(t, []string{"new"}, texts(p.load("x")))
	assert.Equal(t, []string{"old"}, texts(in))
}

func TestOneAskersCancellationSparesTheOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, box := remote(t, files{"AGENTS.md": "root"}, options{})
		time.AfterFunc(time.Second, box.hold("AGENTS.md"))
		ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		in, err := p.Load(ctx, p.path("x"))
		require.Error(t, err)
		assert.Nil(t, in)
		assert.Equal(t, []string{"root"}, texts(p.load("y")))
		assert.Equal(t, 1, box.opens["AGENTS.md"])
	})
}

func TestStuckFileCostsOneTimeout(t *testing.T) {
	for stuck, want := range map[string][]string{"a/AGENTS.md": {"global", "root"}, "AGENTS.md": {"global"}} {
		synctest.Test(t, func(t *testing.T) {
			p, box := remote(t, files{"me.md": "global", "AGENTS.md": "root", "a/AGENTS.md": "a"}, options{Global: "me.md"})
			release := box.hold(stuck)
			start := time.Now()
			for i := range 10 {
				in, err := p.Load(t.Context(), p.path(fmt.Sprintf("a/%d/x", i)))
				require.ErrorIs(t, err, context.DeadlineExceeded)
				assert.Equal(t, want, texts(in))
				assert.True(t, in.Partial())
			}
			assert.Equal(t, 2*time.Second, time.Since(start))
			release()
			synctest.Wait()
			assert.Equal(t, []string{"global", "root", "a"}, texts(p.load("a/0/x")), "a late answer is used")
		})
	}
}

func TestForgetDropsOnlyWhatIsOutdated(t *testing.T) {
	p := onDisk(t, files{"AGENTS.md": "root", "z/AGENTS.md": "z"}, nil)
	sibling, deep := p.load("z/x"), p.load("a/b/x")
	p.write("a/b/code.go", "unrelated")
	p.write("z/CLAUDE.md", "shadowed")
	assert.Same(t, deep, p.load("a/b/x"))

	p.write("a/.claude/CLAUDE.md", "a")
	assert.Equal(t, []string{"root", "a"}, texts(p.load("a/b/x")))
	assert.Same(t, sibling, p.load("z/x"))

	p.put("a/AGENTS.md", "folded")
	p.Forget(p.path("A/agents.MD"))
	assert.Equal(t, []string{"root", "folded"}, texts(p.load("a/b/x")))

	p.put("AGENTS.md", "linked")
	p.Forget(preflight.Path{Name: p.path("other-name").Name, HardLinked: true})
	assert.Equal(t, []string{"linked", "z"}, texts(p.load("z/x")))
}

func TestForgetSeesThroughLinks(t *testing.T) {
	p := onDisk(t, files{"a/AGENTS.md": "-> ../docs/rules.md"}, nil)
	assert.Empty(t, texts(p.load("a/b/x")))
	for _, text := range []string{"created", "changed"} {
		p.write("docs/rules.md", text)
		assert.Equal(t, []string{text}, texts(p.load("a/b/x")))
	}
}

func TestForgetCoversAllBelowAFolder(t *testing.T) {
	p := onDisk(t, files{"a/b/AGENTS.md": "-> ../../docs/rules/go.md"}, nil)
	p.load("a/b/x")
	for _, folder := range []string{"docs", "a", "a/b", ".", ".."} {
		p.put("docs/rules/go.md", folder)
		p.Forget(p.path(folder))
		assert.Equal(t, []string{folder}, texts(p.load("a/b/x")))
	}
}

func TestForgetOfAnyOuterFolderReachesADeepFile(t *testing.T) {
	p := onDisk(t, nil, nil)
	p.load("a/b/c/x")
	for _, folder := range []string{"a/b/c", "a/b", "A", ".", "..", "../.."} {
		p.put("a/b/c/AGENTS.md", folder)
		p.Forget(p.path(folder))
		assert.Equal(t, []string{folder}, texts(p.load("a/b/c/x")))
	}
}

func TestOutdatedLookupInFlightIsNeitherJoinedNorKept(t *testing.T) {
	for _, outdate := range []func(project){project.Reset, func(p project) { p.Forget(p.path("rules.md")) }} {
		synctest.Test(t, func(t *testing.T) {
			p, box := remote(t, files{"AGENTS.md": "-> rules.md", "rules.md": "old"}, options{})
			release := box.hold("rules.md")
			go p.load("a/x")
			synctest.Wait()
			box.MapFS["rules.md"] = &fstest.MapFile{Data: []byte("new")}
			outdate(p)
			time.AfterFunc(time.Second, release)
			assert.Equal(t, []string{"new"}, texts(p.load("a/x")))
			synctest.Wait()
			assert.Equal(t, []string{"new"}, texts(p.load("a/y")))
		})
	}
}

func TestAffectsGoesByName(t *testing.T) {
	p := onDisk(t, nil, &options{Global: "me.md"})
	for name, want := range map[string]bool{
		"AGENTS.md": true, "a/agents.MD": true, "a/.claude/CLAUDE.md": true, "a/AGENTS.override.md": true, "ME.md": true, "a/.claude": true, ".": true,
		"a/me.md": false, "NOT-AGENTS.md": false, "AGENTS.md.bak": false,
	} {
		assert.Equal(t, want, depends.Affects(p.Loader, preflight.Key(p.path(name).Name)), name)
	}
}

func BenchmarkDeepChain(b *testing.B) {
	for _, depth := range []int{25, 250} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			p := onDisk(b, files{strings.Repeat("d/", depth) + "AGENTS.md": "deep"}, nil)
			b.ReportAllocs()
			for b.Loop() {
				p.Reset()
				p.load(strings.Repeat("d/", depth) + "x")
			}
		})
	}
}

func BenchmarkLoad(b *testing.B) {
	p := onDisk(b, files{"AGENTS.md": "root", "a/AGENTS.md": "a", "a/b/c/CLAUDE.md": "c", "z/AGENTS.md": "z"}, nil)
	targets := []preflight.Path{p.path("a/b/c/x"), p.path("z/x")}
	for name, before := range map[string]func(){"cold": p.Reset, "cached": func() {}} {
		b.Run(name, func(b *testing.B) {
			var prompt preflight.Transcript
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				before()
				in, err := p.Load(b.Context(), targets[i%2])
				if err != nil {
					b.Fatal(err)
				}
				prompt.Update(in)
			}
		})
	}
}
