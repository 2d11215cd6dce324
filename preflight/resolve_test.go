//go:build unix

package preflight_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/unicode/norm"

	"github.com/toolbatch/toolbatch/preflight"
)

const maxElements = 7

// maze returns a root full of symlinks. No element of a name climbs more than
// one level, so a name of maxElements stays inside the temporary folder.
func maze(tb testing.TB) string {
	p := onDisk(tb, nil, nil)
	p.root += strings.Repeat("/n", maxElements)
	for name, text := range (files{
		"f": "", "d/f": "", "d/d/f": "", "../nx/f": "",
		"file": "-> d/f", "dir": "-> d/d", "abs": "-> $ROOT/d", "hop": "-> dir/..", "up": "-> ..", "d/up": "-> ..",
		"dangling": "-> d/new", "d/dangling": "-> ../dangling", "loop": "-> loop", "lost": "-> new/../f", "slash": "-> d/",
	}) {
		p.put(name, text)
	}
	return p.root
}

func TestEverySpellingResolvesToOneName(t *testing.T) {
	root := maze(t)
	for want, spellings := range map[string][]string{
		"d/f":       {"d/f", "./d//f", root + "/d/f", "file", "dir/../f", "abs/f", "hop/f", "up/n/d/f", "slash/f"},
		"d/new":     {"d/new", "dangling", "d/dangling", "abs/new", "dir/../new"},
		"d/d/new/x": {"dir/new/x", "dir/new/./x", "abs/d/new//x"},
		"../nx/f":   {root + "x/f", "up/nx/f"},
		".":         {"", ".", root, root + "/", "d/up", "d/.."},
	} {
		for _, name := range spellings {
			got, err := preflight.Resolve(t.Context(), root, name)
			require.NoError(t, err, name)
			assert.Equal(t, preflight.Path{Name: filepath.Join(root, want)}, got, name)
		}
	}
}

func TestUncertainNamesAreUnresolved(t *testing.T) {
	root := maze(t)
	for _, name := range []string{"new/../f", "lost", "loop", "loop/x", "f/../f", "dangling/..", "a\x00b", strings.Repeat("a/", 1<<20)} {
		_, err := preflight.Resolve(t.Context(), root, name)
		assert.ErrorIs(t, err, preflight.ErrUnresolved, "%.20q", name)
	}
}

func TestHardLinksAreReported(t *testing.T) {
	root := maze(t)
	require.NoError(t, os.Link(root+"/d/f", root+"/twin"))
	for name, want := range map[string]bool{"twin": true, "d/f": true, "file": true, "f": false, "d": false} {
		got, err := preflight.Resolve(t.Context(), root, name)
		require.NoError(t, err)
		assert.Equal(t, want, got.HardLinked, name)
	}
}

func TestResolveRootFollowsLinksBeforeDotDot(t *testing.T) {
	root := maze(t)
	t.Chdir(root + "/abs")
	for dir, want := range map[string]string{"": "/d", "up/dir/..": "/d", root + "/dir": "/d/d"} {
		got, err := preflight.ResolveRoot(dir)
		require.NoError(t, err)
		assert.Equal(t, root+want, got, dir)
	}
}

var elements = []string{"", ".", "..", "f", "d", "new", "file", "dir", "abs", "hop", "up", "dangling", "loop", "lost", "slash", "n", "nx"}

// agreesWithOS checks that whatever file the system opens or creates for a name is the one resolved.
func agreesWithOS(t *testing.T, root string, picks []byte) {
	name := "."
	for _, pick := range picks[:min(len(picks), maxElements)] {
		name += "/" + elements[int(pick)%len(elements)]
	}
	full := root + "/" + name
	got, err := preflight.Resolve(t.Context(), root, name)
	fromTop, topErr := preflight.Resolve(t.Context(), "/", full)
	require.Equal(t, err == nil, topErr == nil, name)
	require.Equal(t, fromTop, got, name)
	if _, missing := os.Stat(full); missing != nil {
		if os.WriteFile(full, nil, 0o644) != nil {
			return
		}
		defer os.Remove(got.Name)
	}
	require.NoError(t, err, name)
	want, err := filepath.EvalSymlinks(full)
	require.NoError(t, err, name)
	require.Equal(t, want, got.Name, name)
	opened, err := os.Stat(full)
	require.NoError(t, err, name)
	resolved, err := os.Lstat(got.Name)
	require.NoError(t, err, name)
	require.True(t, os.SameFile(opened, resolved), name)
}

func TestShortNamesAgreeWithTheOS(t *testing.T) {
	root, n := maze(t), len(elements)
	for i := range n * n * n {
		agreesWithOS(t, root, []byte{byte(i % n), byte(i / n % n), byte(i / n / n)})
	}
}

func FuzzResolve(f *testing.F) {
	root := maze(f)
	f.Add([]byte{7, 2, 10, 11})
	f.Fuzz(func(t *testing.T, picks []byte) { agreesWithOS(t, root, picks) })
}

func TestKeyJoinsEveryCaseAndNormalForm(t *testing.T) {
	for r := rune(1); r < 0x20000; r++ {
		name := string(r)
		for _, other := range []string{
			string(unicode.SimpleFold(r)), string(unicode.ToUpper(r)),
			norm.NFC.String(name), norm.NFD.String(name),
		} {
			if other != name && preflight.Key(name) != preflight.Key(other) {
				t.Errorf("%+q and %+q have different keys", name, other)
			}
		}
	}
	assert.Equal(t, preflight.Key("/STRASSE"), preflight.Key("/straße"))
	assert.NotEqual(t, preflight.Key("/café"), preflight.Key("/cafe"))
}

func FuzzKey(f *testing.F) {
	f.Add("Café", "ΟΔΟΣ")
	f.Add("\xff", "\u0301K")
	f.Fuzz(func(t *testing.T, dir, file string) {
		name := dir + "/" + file
		key := preflight.Key(name)
		require.Equal(t, preflight.Key(dir)+"/"+preflight.Key(file), key, "a folder's key must start the keys below it")
		if utf8.ValidString(name) {
			require.Equal(t, key, preflight.Key(norm.NFC.String(name)))
			require.Equal(t, key, preflight.Key(norm.NFD.String(name)))
		}
	})
}

func TestDeepPathsResolveThroughLinksAndDotDot(t *testing.T) {
	p := onDisk(t, nil, nil)
	deep := strings.Repeat("d/", 100)
	p.put(deep+"link", "-> "+strings.Repeat("../", 60)+"side")
	p.put(strings.Repeat("d/", 40)+"side/"+deep+"last", "-> f")
	got, err := preflight.Resolve(t.Context(), p.root, deep+"link/"+deep+"../d/last")
	require.NoError(t, err)
	assert.Equal(t, p.path(strings.Repeat("d/", 40)+"side/"+deep+"f"), got)
}

func TestTooManyStepsAreRefused(t *testing.T) {
	_, err := preflight.Resolve(t.Context(), maze(t), strings.Repeat("d/../", 4097)+"f")
	assert.ErrorIs(t, err, preflight.ErrUnresolved)
	assert.ErrorContains(t, err, "more than 4096")
}

func BenchmarkResolveDepth(b *testing.B) {
	for _, depth := range []int{4, 40, 400, 1600} {
		b.Run(fmt.Sprint(depth), func(b *testing.B) {
			name := strings.Repeat("d/", depth) + "f"
			p := onDisk(b, files{name: ""}, nil)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := preflight.Resolve(b.Context(), p.root, name); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
