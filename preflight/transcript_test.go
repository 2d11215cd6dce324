package preflight_test

import (
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/preflight"
)

// visit updates prompt for each name, and describes the entries that this adds.
func visit(p project, prompt *preflight.Transcript, names ...string) (changes []string) {
	for _, name := range names {
		in, _ := p.Load(p.tb.Context(), p.path(name))
		prompt.Update(in)
	}
	for _, entry := range prompt.Take() {
		_, text, _ := strings.Cut(entry.Text, "\n\n")
		text, _, cut := strings.Cut(text, "[Cut")
		if text = strings.TrimSpace(text); cut {
			text += "…"
		}
		changes = append(changes, strings.TrimPrefix(entry.Name, "rules:")+"="+text)
	}
	return changes
}

func TestTranscriptAppendsOnlyWhatChanged(t *testing.T) {
	p := onDisk(t, files{"AGENTS.md": "root", "a/AGENTS.md": "A", "b/AGENTS.md": "B"}, nil)
	var prompt preflight.Transcript
	assert.Equal(t, []string{`"."=root`, `"a"=A`, `"b"=B`}, visit(p, &prompt, "a/x", "b/y"))
	before := prompt.Entries()
	p.Reset()
	assert.Empty(t, visit(p, &prompt, "a/x", "x", "../outside", "b/y"))

	p.write("a/AGENTS.md", "A2")
	assert.Equal(t, []string{`"a"=A2`}, visit(p, &prompt, "a/x"))
	assert.Equal(t, before, prompt.Entries()[:3])
	assert.Contains(t, prompt.Entries()[3].String(), "replacing")
	assert.Len(t, prompt.Current(), 3)
}

func TestTranscriptWithdrawsDeletedAndEmptiedFiles(t *testing.T) {
	p := onDisk(t, files{"me.md": "G", "AGENTS.md": "root", "a/AGENTS.md": "A", "a/b/AGENTS.md": "B"}, &options{Global: "me.md"})
	var prompt preflight.Transcript
	visit(p, &prompt, "a/b/x")
	p.write("a/AGENTS.md", "\n")
	assert.Equal(t, []string{`"a"=`}, visit(p, &prompt, "a/b/x"))
	require.NoError(t, os.Remove(p.path("me.md").Name))
	p.Reset()
	assert.Equal(t, []string{`global=`}, visit(p, &prompt, "x"))
	assert.Contains(t, prompt.Entries()[5].String(), "withdrawn")
	assert.Len(t, prompt.Current(), 2)
}

func TestTranscriptDoesNotFlipBetweenCutAndWhole(t *testing.T) {
	p := onDisk(t, files{"AGENTS.md": "12345678", "a/AGENTS.md": "AAAAAA", "b/AGENTS.md": "BBBBBBBBBB"}, &options{Budget: 10})
	var prompt preflight.Transcript
	assert.Equal(t, []string{`"."=1234…`, `"a"=AAAAAA`}, visit(p, &prompt, "a/x"))
	assert.Equal(t, []string{`"."=12345678`, `"b"=BBBBBBBBBB`}, visit(p, &prompt, "x", "a/x", "b/x", "x", "a/x"))
	p.write("AGENTS.md", "1234wxyz")
	assert.Equal(t, []string{`"."=1234…`}, visit(p, &prompt, "a/x"), "the old ending is no longer true")
}

func TestFallbackRemovesNothing(t *testing.T) {
	for _, broken := range []string{"me.md", "AGENTS.md", "a/AGENTS.md"} {
		p, box := remote(t, files{"me.md": "G", "AGENTS.md": "root", "a/AGENTS.md": "A"}, options{Global: "me.md"})
		var prompt preflight.Transcript
		visit(p, &prompt, "a/x")
		box.onOpen = func(name string) error { return map[string]error{broken: fs.ErrPermission}[name] }
		p.Reset()
		assert.Empty(t, visit(p, &prompt, "a/x", "../outside"), broken)
	}
}

func TestHostSectionsAreSetAndRemoved(t *testing.T) {
	var prompt preflight.Transcript
	prompt.Remove("absent")
	prompt.Set("mode", "plan")
	prompt.Set("mode", "plan")
	prompt.Set("mode", "edit")
	prompt.Remove("mode")
	assert.Equal(t, []preflight.Entry{
		{Name: "mode", Text: "plan"}, {Name: "mode", Text: "edit", Replaces: true}, {Name: "mode", Replaces: true},
	}, prompt.Take())
	assert.Empty(t, prompt.Current())

	p := onDisk(t, files{"AGENTS.md": "root"}, nil)
	visit(p, &prompt, "x")
	prompt.Remove(preflight.SectionName("."))
	assert.Equal(t, []string{`"."=`, `"."=root`}, visit(p, &prompt, "x"))
}

func TestNilSinkHidesTheOuterOne(t *testing.T) {
	var prompt preflight.Transcript
	ctx := preflight.WithSink(t.Context(), &prompt)
	assert.Same(t, &prompt, preflight.SinkOf(ctx))
	assert.Nil(t, preflight.SinkOf(preflight.WithSink(ctx, nil)))
}
