package tools_test

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

var patching = &tools.Options{ApplyPatch: true}

func patchOf(lines ...string) batch.Call {
	return callOf("apply_patch", "input", "*** Begin Patch\n"+strings.Join(lines, "\n")+"\n*** End Patch\n")
}

func TestApplyPatchIsOfferedOnlyWhenAsked(t *testing.T) {
	for _, opts := range []*tools.Options{nil, {ApplyPatch: true, ReadOnly: true}} {
		newWorkspace(t, nil, opts).fails(patchOf("*** Add File: f"), "no tool named")
	}
}

func TestAPatchAddsUpdatesMovesAndDeletes(t *testing.T) {
	w := newWorkspace(t, tree{"a": "1\n2\n3\n4\n", "gone": "x", "from": "old\n", "binary": "\x00\x01"}, patching)
	text := w.succeeds(patchOf(
		"*** Add File: d/e/new", "+one", "+", "+two",
		"*** Update File: a", "@@", " 1", "-2", "+two", "@@", " 4", "+5",
		"*** Delete File: gone",
		"*** Update File: from", "*** Move to: d/to", "-old", "+new",
		"*** Update File: binary", "*** Move to: moved",
		"*** Update File: ./d/e/new", "-one", "+first",
	))
	assert.Equal(t, `Added "d/e/new".
Updated "a" (2 hunks, at lines 1, 4).
Deleted "gone".
Updated "from" (1 hunk, at line 1) and moved it to "d/to".
Updated "binary" and moved it to "moved".
Updated "./d/e/new" (1 hunk, at line 1).`, text)
	assert.Equal(t, tree{"a": "1\ntwo\n3\n4\n5\n", "d/": "", "d/e/": "", "d/e/new": "first\n\ntwo\n", "d/to": "new\n", "moved": "\x00\x01"}, w.files())
}

func TestAPatchKeepsEncodingsAndLineEnds(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"CRLF":         func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":          func(s string) string { return "\ufeff" + s },
		"UTF-16":       func(s string) string { return utf16(unicode.BigEndian, strings.ReplaceAll(s, "\n", "\r\n")) },
		"Latin-1":      func(s string) string { return s + "caf\xe9\n" },
		"no final end": func(s string) string { return strings.TrimSuffix(s, "\n") },
	} {
		w := newWorkspace(t, tree{"f": save("a\nb\n")}, patching)
		w.succeeds(patchOf("*** Update File: f", "*** Move to: g", "-a", "+A", " b", "+c"))
		assert.Equal(t, tree{"g": save("A\nb\nc\n")}, w.files(), name)
	}
	w := newWorkspace(t, tree{"f": "\ufeffa\r\n"}, patching)
	w.succeeds(readOf("f"))
	w.succeeds(patchOf("*** Add File: f", "+b"))
	assert.Equal(t, "\ufeffb\r\n", w.get("f"))
}

func TestAPatchThatFailsChangesNothing(t *testing.T) {
	files := tree{"a": "1\n", "b": "It’s here\n", "gone": "x", "binary": "\x00", "d/": "", "d/f": ""}
	given := maps.Clone(files)
	delete(given, "d/")
	w := newWorkspace(t, given, patching)
	for message, last := range map[string]string{
		`no file was changed: "b": hunk 1 was not found`: "*** Update File: b\n-absent",
		`only in quotation marks and letter case`:        "*** Update File: b\n-It's Here",
		`"B": file does not exist; did you mean "b"?`:    "*** Update File: B\n-x",
		`"absent": file does not exist`:                  "*** Delete File: absent",
		`"gone": file does not exist`:                    "*** Update File: gone\n-x",
		`"d": it is a folder`:                            "*** Delete File: d",
		`"e/": it is a folder`:                           "*** Add File: e/",
		`binary file`:                                    "*** Update File: binary\n+x",
		`outside the working folder`:                     "*** Update File: b\n*** Move to: ../out",
		`one of its folders is a file`:                   "*** Add File: new/f/below",
		`"new/f": one of its folders is a file`:          "*** Add File: new",
		`should be a header`:                             "*** Copy File: b",
	} {
		w.fails(patchOf("*** Add File: new/f", "+x", "*** Update File: a", "-1", "+2", "*** Delete File: gone", last), message)
		assert.Equal(t, files, w.files(), message)
	}
}

func TestAPatchDestroysNothingUnseen(t *testing.T) {
	w := newWorkspace(t, tree{"f": "old\n", "g": "other\n"}, patching)
	replacements := []batch.Call{
		patchOf("*** Add File: f", "+new"),
		patchOf("*** Delete File: f", "*** Add File: f", "+new"),
		patchOf("*** Update File: g", "*** Move to: f"),
	}
	for _, call := range replacements {
		require.ErrorIs(t, w.do(call).Err, tools.ErrUnread)
	}
	w.succeeds(readOf("f"))
	w.put("f", "the user's\n")
	for _, call := range append(replacements, patchOf("*** Delete File: f")) {
		require.ErrorIs(t, w.do(call).Err, tools.ErrChanged)
	}
	w.succeeds(readOf("f"))
	w.succeeds(patchOf("*** Update File: f", "+more"))
	for _, call := range replacements {
		w.succeeds(call)
	}
	w.fails(writeOf("f", "mine"), "Read it") // what was moved there is unread
	w.succeeds(patchOf("*** Update File: f", "*** Move to: kept", "*** Add File: f", "+new"))
	w.succeeds(patchOf("*** Update File: f", "*** Move to: known"))
	w.succeeds(writeOf("known", "mine"))
	assert.Equal(t, tree{"kept": "other\n", "known": "mine"}, w.files())
}

func TestAPatchKeepsToRootsAndDeny(t *testing.T) {
	other, cache := t.TempDir(), t.TempDir()
	w := newWorkspace(t, tree{"f": "x\n", ".env": "secret\n"}, &tools.Options{
		ApplyPatch: true, Roots: []string{other}, ReadOnlyRoots: []string{cache},
		Deny: func(path string) bool { return filepath.Base(path) == ".env" },
	})
	w.fails(patchOf("*** Update File: .env", "*** Move to: open"), "denied")
	w.fails(patchOf("*** Update File: .env", "-secrex"), "denied")
	w.fails(patchOf("*** Update File: f", "*** Move to: d/.env"), "denied")
	w.fails(patchOf("*** Update File: f", "*** Move to: "+filepath.Join(cache, "f")), "can only be read")
	w.succeeds(patchOf("*** Update File: f", "*** Move to: "+filepath.Join(other, "f")))
	assert.FileExists(t, filepath.Join(other, "f"))
	assert.Equal(t, tree{".env": "secret\n"}, w.files())
}

func TestAPatchKeepsModesAndNeverRemovesALinksTarget(t *testing.T) {
	w := newWorkspace(t, tree{"run": "old\n"}, patching)
	if err := os.Symlink("run", w.path("link")); err != nil {
		t.Skip(err)
	}
	require.NoError(t, os.Chmod(w.path("run"), 0o751))
	before, err := os.Stat(w.path("run"))
	require.NoError(t, err)
	w.fails(patchOf("*** Delete File: link"), "symbolic link")
	w.fails(patchOf("*** Update File: link", "*** Move to: other"), "symbolic link")
	w.succeeds(patchOf("*** Update File: link", "-old", "+new", "*** Update File: run", "*** Move to: moved", "+more"))
	assert.Equal(t, tree{"moved": "new\nmore\n"}, w.files())
	after, err := os.Stat(w.path("moved"))
	require.NoError(t, err)
	assert.Equal(t, before.Mode(), after.Mode())
}

func TestCallsAfterAPatchSeeItsFiles(t *testing.T) {
	w := newWorkspace(t, tree{"a": "1\n", "b": "1\n"}, patching).agent(func(o *batch.Options) { o.Policy = batch.Paths })
	results := w.exec.Run(t.Context(), []batch.Call{
		patchOf("*** Update File: a", "+2", "*** Update File: b", "+3"), readOf("b"),
		patchOf("*** Update File: a", "*** Move to: c"), readOf("a"), writeOf("a/f", "x"), readOf("c"),
	})
	assert.Contains(t, results[1].Text(), "2\t3")
	assert.ErrorIs(t, results[3].Err, fs.ErrNotExist)
	assert.NoError(t, results[4].Err)
	assert.Contains(t, results[5].Text(), "2\t2")
}

func TestDeclarePatchNamesEveryFile(t *testing.T) {
	declare := func(call batch.Call) batch.Access {
		access, err := tools.DeclarePatch(call)
		require.NoError(t, err)
		return access
	}
	assert.Equal(t, batch.Access{Kind: batch.KindWrite, Writes: []string{"a", "b c"}},
		declare(patchOf("*** Add File: a", "*** Update File: b c", " *** Delete File: context", "*** Update File: a", "+x")))
	assert.Equal(t, batch.Access{Kind: batch.KindWrite, Writes: []string{"a", "b"}, Why: "it deletes or moves a file"},
		declare(callOf("apply_patch", "reason", "tidy", "patch", "*** Begin Patch\n*** Update File: a\n*** Move to: b\n*** End Patch")))
	for _, unknown := range []batch.Call{patchOf("*** Add File: a", "*** Chmod File: b"), callOf("apply_patch", "input", 1)} {
		assert.Equal(t, batch.Access{Why: "its patch cannot be read"}, declare(unknown))
	}
	_, err := tools.DeclarePatch(callOf("apply_patch", "input", "a", "Input", "b"))
	assert.Error(t, err)
}

// BenchmarkPatch changes a line in each of some files with one patch, in turn
// with a batch of Edits that does the same. It reports medians.
func BenchmarkPatch(b *testing.B) {
	for _, c := range []struct{ files, size int }{{1, 4 << 10}, {1, 100 << 10}, {1, 10 << 20}, {20, 4 << 10}, {200, 4 << 10}} {
		b.Run(fmt.Sprintf("%dx%dKiB", c.files, c.size>>10), func(b *testing.B) {
			const line = "\tif err := step(ctx, \"name\"); err != nil { // why\n"
			files := tree{}
			var sections []string
			var edits []batch.Call
			for i := range c.files {
				name := fmt.Sprintf("src/pkg/file%d.go", i)
				files[name] = strings.Repeat(line, c.size/len(line)) + "ping\n"
				sections = append(sections, "*** Update File: "+name, "@@", " "+line+"-ping", "+pong")
				edits = append(edits, editOf(name, "pong", "ping"))
			}
			w := newWorkspace(b, files, patching)
			var times [2][]time.Duration
			for b.Loop() {
				for i, calls := range [][]batch.Call{{patchOf(sections...)}, edits} {
					start := time.Now()
					results := w.exec.Run(b.Context(), calls)
					times[i] = append(times[i], time.Since(start))
					require.NoError(b, results[len(results)-1].Err)
				}
			}
			median := func(i int) float64 { return slices.Sorted(slices.Values(times[i]))[len(times[i])/2].Seconds() * 1e6 }
			b.ReportMetric(0, "ns/op") // it would be the sum of both
			b.ReportMetric(median(0), "µs")
			b.ReportMetric(median(0)/median(1), "x-Edit")
		})
	}
}
