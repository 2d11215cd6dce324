//go:build unix

package save

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A folder is a root for one test.
type folder struct {
	*testing.T
	root *os.Root
}

func newFolder(t *testing.T, files map[string]string) folder {
	store, usual := filepath.Join(t.TempDir(), "store"), storePath
	storePath = func() string { return store }
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() {
		root.Close()
		storePath = usual
	})
	d := folder{t, root}
	for name, content := range files {
		d.put(name, content)
	}
	return d
}

func (d folder) put(name, content string) {
	require.NoError(d, d.root.MkdirAll(filepath.Dir(name), 0o755))
	require.NoError(d, d.root.WriteFile(name, []byte(content), 0o644))
}

// files lists the folder's files, and its empty folders with a slash.
func (d folder) files() map[string]string {
	found := make(map[string]string)
	require.NoError(d, fs.WalkDir(d.root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		delete(found, filepath.Dir(name)+"/")
		if data, readErr := d.root.ReadFile(name); readErr == nil {
			found[name] = string(data)
		} else if name != "." {
			found[name+"/"] = ""
		}
		return err
	}))
	return found
}

func (d folder) open(name string) *File {
	f, err := Open(d.Context(), d.root, name)
	require.NoError(d, err)
	return f
}

func (d folder) read(name string) string {
	f, err := OpenToRead(d.Context(), d.root, name)
	require.NoError(d, err)
	defer f.Close()
	data, err := f.Content()
	require.NoError(d, err)
	return string(data)
}

// crash leaves name as a process does that was killed when the file held now.
func (d folder) crash(name, after, now string) {
	f := d.open(name)
	defer f.Close()
	before, err := f.Content()
	require.NoError(d, err)
	dir, err := openFolder(d.root, filepath.Dir(name))
	require.NoError(d, err)
	defer dir.Close()
	_, err = f.writeBackup(dir, backup{before, []byte(after)})
	require.NoError(d, err)
	d.put(name, now)
}

// sectors repeats each letter to fill a sector.
func sectors(letters string) (content string) {
	for _, letter := range letters {
		content += strings.Repeat(string(letter), sector)
	}
	return content
}

func TestTheNextUseUndoesAKilledSaveButNoLaterChange(t *testing.T) {
	old := sectors("ooo")
	for name, c := range map[string]struct {
		after, now string
		restored   bool
	}{
		"untouched":         {sectors("nnn"), old, true},
		"half":              {sectors("nnn"), sectors("noo"), true},
		"power cut":         {sectors("nnn"), sectors("ono"), true},
		"growing":           {sectors("nnnnn"), sectors("ooon"), true},
		"grown":             {sectors("nnnn") + "end", sectors("noon") + "end", true},
		"not yet shrunk":    {"new", "new" + old[3:], true},
		"finished":          {sectors("nn"), sectors("nn"), false},
		"edited since":      {sectors("nnn"), "x" + sectors("noo")[1:], false},
		"partly reverted":   {sectors("nnn"), "o" + sectors("nnn")[1:], false},
		"appended to since": {sectors("nnn"), sectors("noo") + "more", false},
		"emptied since":     {sectors("nnn"), "", false},
		"cut since":         {"new", old[:700], false},
	} {
		for _, use := range []string{"a/f", "b/twin"} {
			t.Run(name+" "+use, func(t *testing.T) {
				d := newFolder(t, map[string]string{"a/f": old, "b/other": ""})
				require.NoError(t, d.root.Link("a/f", "b/twin"))
				want := c.now
				if c.restored {
					want = old
				}
				d.crash("a/f", c.after, c.now)
				assert.Equal(t, want, d.read(use))
				d.put("a/f", old)
				d.crash("a/f", c.after, c.now)
				d.open(use).Close()
				assert.Equal(t, map[string]string{"a/f": want, "b/twin": want, "b/other": ""}, d.files())
				assert.NoDirExists(t, storePath())
			})
		}
	}
}

func TestABackupIsFoundWithoutTheStoreOrWithoutTheFolder(t *testing.T) {
	old := sectors("oo")
	d := newFolder(t, map[string]string{"f": old})
	require.NoError(t, d.root.Link("f", "twin"))
	d.crash("f", sectors("nn"), sectors("no"))
	require.NoError(t, os.RemoveAll(storePath())) // as in a new container
	assert.Equal(t, old, d.read("f"))

	require.NoError(t, d.root.Remove("twin"))
	f := d.open("f")
	require.NoError(t, d.root.Mkdir(f.id.besideName(), 0o755)) // so that no backup can be made there
	f.Close()
	d.crash("f", sectors("nn"), sectors("no"))
	assert.Equal(t, old, d.read("f"))
}

func TestADamagedOrForeignBackupIsNotUsed(t *testing.T) {
	spoilers := []func(path string) error{func(path string) error { return os.Truncate(path, 3*sector) }}
	if os.Geteuid() == 0 {
		spoilers = append(spoilers, func(path string) error { return os.Chown(path, 1234, -1) })
	}
	for _, spoil := range spoilers {
		d := newFolder(t, map[string]string{"f": sectors("oo")})
		d.crash("f", sectors("nn"), sectors("no"))
		paths, err := filepath.Glob(filepath.Join(d.root.Name(), backupPrefix+"*"))
		require.NoError(t, err)
		require.NoError(t, spoil(paths[0]))
		assert.Equal(t, sectors("no"), d.read("f"))
	}
}

func TestTheWaitForALockEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFolder(t, map[string]string{"f": "old"})
		require.NoError(t, d.root.Link("f", "twin"))
		defer d.open("f").Close()

		start := time.Now()
		_, err := Open(t.Context(), d.root, "twin")
		require.ErrorIs(t, err, errBusy)
		assert.InDelta(t, maxLockWait, time.Since(start), float64(time.Second))

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err = Open(ctx, d.root, "f")
		require.ErrorIs(t, err, context.DeadlineExceeded)

		assert.Equal(t, "old", d.read("f"), "a holder that is not overwriting keeps no reader out")
	})
}

func TestAWaiterGetsTheFileThatTookTheName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newFolder(t, map[string]string{"f": "old"})
		holder := d.open("f")
		early, err := open(Target{d.root, "f"}, os.O_RDWR)
		require.NoError(t, err)
		defer early.Close()
		_, err = holder.Replace([]byte("new"))
		require.NoError(t, err)
		holder.Close()
		assert.ErrorIs(t, early.tryLock(exclusive), errBusy)
	})
}

func TestCreateNeverReplacesAFile(t *testing.T) {
	for _, named := range []bool{false, true} {
		d := newFolder(t, nil)
		c := &creation{Change: Change{Target: Target{d.root, "a/f"}, Data: []byte("mine")}}
		require.NoError(t, c.writeDraft(named))
		d.put("a/f", "theirs")
		_, err := c.commit()
		c.close()
		require.ErrorIs(t, err, ErrChanged)
		assert.Equal(t, map[string]string{"a/f": "theirs"}, d.files())
	}
}

func TestCreateOutlivesAFolderThatWasTakenBack(t *testing.T) {
	d := newFolder(t, nil)
	require.NoError(t, d.root.Mkdir("a", 0o755))
	c := &creation{Change: Change{Target: Target{d.root, "a/f"}, Data: []byte("mine")}}
	require.NoError(t, c.prepare())
	_ = d.root.Remove("a") // fails where drafts have names
	_, err := c.commit()
	c.close()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a/f": "mine"}, d.files())
}

func TestAFailedCommitUndoesEveryKindOfChange(t *testing.T) {
	d := newFolder(t, map[string]string{"plain": "1", "linked": "2", "gone": "3", "last": "4"})
	require.NoError(t, d.root.Link("linked", "twin"))
	then := time.Unix(1e9, 0)
	require.NoError(t, d.root.Chtimes("plain", then, then))
	var targets []Target
	for _, name := range []string{"plain", "linked", "gone", "last", "a/b/new"} {
		targets = append(targets, Target{d.root, name})
	}
	files, err := OpenAll(t.Context(), targets)
	require.NoError(t, err)
	changes := make([]Change, len(files))
	for i, f := range files {
		changes[i] = Change{Target: targets[i], Old: f, Data: []byte("changed"), Remove: i >= 2 && f != nil}
	}
	d.put("last", "the user's")
	want := d.files()
	_, err = Commit(changes)
	CloseAll(files)
	assert.Equal(t, &Error{3, errRaced}, err)
	assert.Equal(t, want, d.files())
	info, err := d.root.Stat("plain")
	require.NoError(t, err)
	assert.Equal(t, then, info.ModTime())
}

func TestOpenAllRefusesTwoNamesOfOneFile(t *testing.T) {
	d := newFolder(t, map[string]string{"f": ""})
	require.NoError(t, d.root.Link("f", "twin"))
	_, err := OpenAll(t.Context(), []Target{{d.root, "f"}, {d.root, "twin"}})
	assert.Equal(t, &Error{1, errSameFile}, err)
}

func TestASaveSweepsOnlyWhatNobodyNeeds(t *testing.T) {
	d := newFolder(t, map[string]string{"f": "old", "torn": sectors("oo")})
	live, err := newDraft(d.root, 0o600, []byte("live"), true)
	require.NoError(t, err)
	defer live.close()
	d.crash("torn", sectors("nn"), sectors("no"))
	const justMade, newOrphan = ".toolbatch-EMPTY.tmp", ".toolbatch-backup-1.tmp"
	d.put(justMade, "")
	d.put(newOrphan, "backup")
	want := d.files()
	want["f"] = "new"
	d.put(".toolbatch-DEAD.tmp", "dead")
	d.put(".toolbatch-OLD.tmp", "")
	d.put(".toolbatch-backup-2.tmp", "backup")
	for name := range d.files() {
		if name != justMade && name != newOrphan {
			require.NoError(t, d.root.Chtimes(name, time.Time{}, time.Now().Add(-2*orphanLife)))
		}
	}
	clear(sweeps.next)
	f := d.open("f")
	defer f.Close()
	_, err = f.Replace([]byte("new"))
	require.NoError(t, err)
	assert.Equal(t, want, d.files())
}
