package preflight_test

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/preflight"
)

func imported(name, text string) string { return fmt.Sprintf("\n\n[Imported from %q]\n%s", name, text) }

func TestImportsAreRelativeToTheirFileAndComeInOnce(t *testing.T) {
	content := files{
		"CLAUDE.md": "@docs/a.md @b.md @alice @docs", "b.md": "\ufeffb\r\n@docs/a.md\r\n",
		"docs/a.md": "a @b.md @../CLAUDE.md @self.md", "docs/b.md": "inner b", "docs/self.md": "-> a.md",
	}
	everywhere(t, content, options{}, func(t *testing.T, p project) {
		want := content["CLAUDE.md"] + imported("docs/a.md", content["docs/a.md"]) +
			imported("b.md", "b\n@docs/a.md") + imported("docs/b.md", "inner b")
		assert.Equal(t, []string{want}, texts(p.load("x")))
	})
}

func TestAbsoluteImportInsideTheRootIsRead(t *testing.T) {
	p, _ := remote(t, files{"a/AGENTS.md": "@/workspace/ab/r.md", "ab/r.md": "r"}, options{})
	assert.Equal(t, []string{"@/workspace/ab/r.md" + imported("ab/r.md", "r")}, texts(p.load("a/x")))
}

func TestImportsStayInTheRoot(t *testing.T) {
	p := onDisk(t, files{"../secret": "secret", "link": "-> ../secret"}, nil)
	t.Setenv("HOME", filepath.Dir(p.root))
	t.Setenv("USERPROFILE", filepath.Dir(p.root))
	for _, name := range []string{"../secret", "link", "~/secret", p.path("../secret").Name} {
		p.write("AGENTS.md", "@"+name)
		in, err := p.Load(t.Context(), p.Root())
		require.ErrorIs(t, err, preflight.ErrSkipped, name)
		assert.Equal(t, []string{"@" + name}, texts(in))
	}
	p.write("AGENTS.md", "Import from @/no-such-folder/ui")
	p.load("x")
}

func TestGlobalFileMayImportFromItsOwnFolder(t *testing.T) {
	p := onDisk(t, files{
		"../me/rules.md": "@style.md @../root/a.md", "../me/style.md": "style", "../me/key": "secret", "a.md": "@../me/key",
	}, &options{Global: "../me/rules.md"})
	in, err := p.Load(t.Context(), p.Root())
	require.ErrorIs(t, err, preflight.ErrSkipped)
	assert.Contains(t, in.String(), "]\nstyle")
	assert.NotContains(t, in.String(), "secret")
}

func TestImportsShareTheBudget(t *testing.T) {
	p, box := remote(t, files{"AGENTS.md": "@big @late own", "big": strings.Repeat("é", 1000), "late": "late"}, options{Budget: 100})
	section := p.load("x").Sections()[0]
	assert.True(t, section.Cut)
	assert.Equal(t, "@big @late own"+imported("big", strings.Repeat("é", 31)), section.Text)
	assert.Zero(t, box.opens["late"])
}

func TestImportsEndAtTheirLimits(t *testing.T) {
	content := files{"AGENTS.md": "@1", "many/AGENTS.md": ""}
	for i := 1; i <= 6; i++ {
		content[fmt.Sprint(i)] = fmt.Sprintf("hop%d @%d", i, i+1)
	}
	for i := range 2000 {
		content["many/AGENTS.md"] += fmt.Sprintf("@%d ", i)
	}
	p, _ := remote(t, content, options{})
	in, err := p.Load(t.Context(), p.path("many/x"))
	assert.ErrorContains(t, err, "more than 5 imports away")
	assert.Equal(t, 1, strings.Count(err.Error(), "more than 1000 imports"))
	assert.Contains(t, in.String(), "hop5")
	assert.NotContains(t, in.String(), "hop6")
}

func TestUnreadableImportCostsOnlyItself(t *testing.T) {
	p, box := remote(t, files{"AGENTS.md": "@locked @binary @fine", "locked": "x", "binary": "\x00", "fine": "fine"}, options{})
	box.onOpen = func(name string) error { return map[string]error{"locked": fs.ErrPermission}[name] }
	in, err := p.Load(t.Context(), p.Root())
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.ErrorContains(t, err, `import "binary" in "AGENTS.md"`)
	assert.Equal(t, []string{"@locked @binary @fine" + imported("fine", "fine")}, texts(in))
}

func TestWriteToAnImportOutdatesTheCache(t *testing.T) {
	p := onDisk(t, files{"AGENTS.md": "@docs/a.md"}, nil)
	assert.Equal(t, []string{preflight.Key(p.path("docs/a.md").Name)}, links(p.load("sub/x")))
	for _, text := range []string{"created", "changed"} {
		p.write("docs/a.md", text)
		assert.Equal(t, []string{"@docs/a.md" + imported("docs/a.md", text)}, texts(p.load("sub/x")))
	}
}

func TestDeniedFilesAreNeverOpened(t *testing.T) {
	p, box := remote(t, files{
		".env": "secret", "link": "-> .env", "AGENTS.md": "@.env @link", "a/AGENTS.md": "-> ../.env", "a/CLAUDE.md": "next",
	}, options{})
	strict := p
	strict.Loader = p.Denying(func(path string) bool { return path == p.path(".env").Name }).Denying(func(string) bool { return false })
	assert.Equal(t, []string{"@.env @link", "next"}, texts(strict.load("a/x")))
	assert.Zero(t, box.opens[".env"])

	assert.Contains(t, p.load("a/x").String(), "secret")
	assert.NotContains(t, strict.load("a/x").String(), "secret")

	box.MapFS["AGENTS.md"].Data = []byte("new")
	p.Forget(p.path("AGENTS.md"))
	assert.Equal(t, []string{"new", "next"}, texts(strict.load("a/x")))
}
