//go:build unix

package save

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (d folder) Roots() []string { return []string{d.root.Name()} }

func (d folder) Writable(path string) (Target, bool) {
	name, err := filepath.Rel(d.root.Name(), path)
	return Target{d.root, name}, err == nil && filepath.IsLocal(name)
}

var (
	unpatched = map[string]string{"linked": "1", "twin": "1", "plain": "2", "gone": "3", "gone too": "4"}
	patched   = map[string]string{"a/b/new": "changed", "linked": "changed", "twin": "changed", "plain": "changed"}
)

// killedCommit returns a folder in which a commit of five changes was killed after so many.
func killedCommit(t *testing.T, made int) folder {
	d := newFolder(t, unpatched)
	require.NoError(t, d.root.Remove("twin"))
	require.NoError(t, d.root.Link("linked", "twin"))
	var targets []Target
	for _, name := range []string{"a/b/new", "linked", "plain", "gone", "gone too"} {
		targets = append(targets, Target{d.root, name})
	}
	files, err := OpenAll(t.Context(), targets)
	require.NoError(t, err)
	defer CloseAll(files)
	changes, steps := make([]Change, len(files)), make([]step, len(files))
	for i, f := range files {
		changes[i] = Change{Target: targets[i], Old: f, Data: []byte("changed"), Remove: i >= 3}
		steps[i] = changes[i].step()
		defer steps[i].close()
		require.NoError(t, steps[i].prepare())
	}
	done := declare(changes, steps)
	for _, s := range steps[:made] {
		_, err := s.commit()
		require.NoError(t, err)
	}
	// A kill leaves the record, but not its lock.
	records, err := filepath.Glob(filepath.Join(storePath(), anyIntentPrefix+"*"))
	require.NoError(t, err)
	require.Len(t, records, 1)
	Recover(d)
	require.NoError(t, os.Link(records[0], records[0]+"left"), "a commit that is under way is left alone")
	done()
	return d
}

func TestAKilledCommitEndsAllOldOrAllNew(t *testing.T) {
	for made, want := range []map[string]string{unpatched, unpatched, unpatched, patched, patched, patched} {
		t.Run(fmt.Sprint(made), func(t *testing.T) {
			d := killedCommit(t, made)
			Recover(d)
			assert.Equal(t, want, d.files())
			assert.NoDirExists(t, storePath())
		})
	}
}

func TestAKilledCommitIsLeftAloneOnceAFileHasChanged(t *testing.T) {
	for made := 1; made < 5; made++ {
		for _, name := range []string{"a/b/new", "plain", "gone", "gone too"} {
			d := killedCommit(t, made)
			d.put(name, "the user's")
			want := d.files()
			Recover(d)
			assert.Equal(t, want, d.files())
			assert.NoDirExists(t, storePath())
		}
	}
}

func TestRecoverUndoesAKilledOverwrite(t *testing.T) {
	d := newFolder(t, map[string]string{"a/f": sectors("oo")})
	d.crash("a/f", sectors("nn"), sectors("no"))
	Recover(d)
	assert.Equal(t, map[string]string{"a/f": sectors("oo")}, d.files())
}

func TestASaveNoticesAChangeThatKeepsSizeAndTime(t *testing.T) {
	for _, linked := range []bool{false, true} {
		d := newFolder(t, map[string]string{"f": "old"})
		if linked {
			require.NoError(t, d.root.Link("f", "twin"))
		}
		f := d.open("f")
		_, err := f.Content()
		require.NoError(t, err)
		d.put("f", "odd")
		require.NoError(t, d.root.Chtimes("f", time.Time{}, f.Info.ModTime()))
		_, err = f.Replace([]byte("new"))
		f.Close()
		require.ErrorIs(t, err, ErrChanged)
		assert.Equal(t, "odd", d.read("f"))
	}
}

func TestGivingANameBackKeepsTheLatestSave(t *testing.T) {
	d := newFolder(t, map[string]string{"f": "first", "g": "second"})
	mine, err := newDraft(d.root, 0o600, []byte("mine"), true)
	require.NoError(t, err)
	if err := exchange(d.root, "f", mine.temporary); err != nil {
		mine.close()
		t.Skip(err)
	}
	require.NoError(t, d.root.Rename("g", "f"))
	require.NoError(t, mine.giveBack("f"))
	mine.close()
	assert.Equal(t, map[string]string{"f": "second"}, d.files())
}

func TestAChangeAfterTheLastLookIsKept(t *testing.T) {
	for name, meddle := range map[string]func(folder){
		"written": func(d folder) { d.put("f", "theirs") },
		"removed": func(d folder) { require.NoError(t, d.root.Remove("f")) },
		"replaced": func(d folder) {
			d.put("g", "odd")
			require.NoError(t, d.root.Rename("g", "f"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			d := newFolder(t, map[string]string{"f": "old", "g": "old"})
			if err := exchange(d.root, "f", "g"); err != nil {
				t.Skip(err)
			}
			f := d.open("f")
			defer f.Close()
			meddle(d)
			want := d.files()
			mine, err := newDraft(d.root, 0o600, []byte("mine"), false)
			require.NoError(t, err)
			require.ErrorIs(t, mine.publishOver(f), ErrChanged)
			mine.close()
			assert.Equal(t, want, d.files())
		})
	}
}
