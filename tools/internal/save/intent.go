package save

import (
	"bytes"
	"crypto/rand"
	"encoding/gob"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
)

// An intent is one change of a commit of several files. The commit keeps them all
// in a locked file in the store, so one that is not locked has lost its process.
type intent struct {
	Path    string
	Remove  bool
	Existed bool
	Before  []byte      // of a file that is replaced
	Mode    fs.FileMode // of the same
	// Mark tells the new content or, for a removal, the very file that is to go.
	Mark       string
	NewFolders int // those that a creation makes
}

const anyIntentPrefix = "commit-"

// intentPrefix lets the users of other folders pass over a commit unread.
func intentPrefix(root string) string {
	return fmt.Sprintf("%s%08x-", anyIntentPrefix, crc32.ChecksumIEEE([]byte(root)))
}

func contentMark(data []byte) string { return fmt.Sprint(len(data), crc32.ChecksumIEEE(data)) }

func (f *File) mark() string {
	return fmt.Sprint(f.id.number, f.Info.Size(), f.Info.ModTime().UnixNano())
}

// declare puts the intents of prepared steps on disk, until done is called. With
// no usable store the commit goes on without, safe from all but a kill.
func declare(changes []Change, steps []step) (done func()) {
	intents := make([]intent, len(changes))
	for i, c := range changes {
		intents[i] = intent{Path: c.path(), Remove: c.Remove, Existed: c.Old != nil, Mark: contentMark(c.Data)}
		switch s := steps[i].(type) {
		case *removal:
			intents[i].Mark = c.Old.mark()
		case *creation:
			intents[i].NewFolders = strings.Count(s.rest, string(filepath.Separator))
		case *replacement:
			before, err := c.Old.Content()
			if err != nil {
				return func() {}
			}
			intents[i].Before, intents[i].Mode = before, c.Old.Info.Mode()
		}
	}
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(intents) // memory does not fail to be written
	name := intentPrefix(changes[0].Root.Name()) + rand.Text()
	var record *draft
	err := addToStore(func(store *os.Root) (err error) {
		record, err = newDraft(store, 0o600, data.Bytes(), true)
		if err != nil {
			return err
		}
		if err = flush(record.File); err == nil {
			err = record.publishNew(name)
		}
		if err != nil {
			record.close()
		}
		return err
	})
	if err != nil {
		return removeEmptyStore
	}
	return func() {
		removeAll([]string{filepath.Join(storePath(), name)})
		record.Close()
	}
}

// recovering makes the calls that start together all wait for the one that recovers.
var recovering sync.Mutex

// recoverIntent settles the commit that the store has under name, if its process is gone.
func recoverIntent(store *os.Root, name string, folders Folders) {
	recovering.Lock()
	defer recovering.Unlock()
	record, err := open(Target{store, name}, os.O_RDONLY)
	if err != nil {
		return
	}
	defer record.Close()
	if record.locked = lock(record.File, exclusive) == nil; !record.locked {
		return
	}
	// A commit that ended just now has removed the name before it gave up the lock.
	var intents []intent
	if _, err := store.Lstat(name); err != nil || gob.NewDecoder(record).Decode(&intents) != nil || settle(intents, folders) {
		_ = store.Remove(name)
	}
	removeIfOld(store, name)
}

// settle leaves the files of a killed commit all old or all new, unless somebody
// has changed one since. It reports false if it should be tried again.
//
// Removals come last in a commit. So either a write is missing, and the others
// are undone, or only removals are, and those are made.
func settle(intents []intent, folders Folders) bool {
	targets := make([]Target, len(intents))
	for i, in := range intents {
		target, ok := folders.Writable(in.Path)
		if !ok {
			return false
		}
		targets[i] = target
	}
	files, err := tryOpenAll(targets)
	if err != nil {
		return false
	}
	defer CloseAll(files)
	var made, missing []int
	writeMissing, removalMade := false, false
	for i, in := range intents {
		switch isNew, isOld := in.state(files[i]); {
		case isNew && isOld:
		case isNew:
			made, removalMade = append(made, i), removalMade || in.Remove
		case isOld:
			missing, writeMissing = append(missing, i), writeMissing || !in.Remove
		default:
			return true
		}
	}
	if len(made) == 0 || writeMissing && removalMade {
		return true // nothing was done, or the user has taken a part of it back
	}
	todo := missing
	if writeMissing {
		todo = made
	}
	for _, i := range todo {
		if intents[i].settle(targets[i], files[i]) != nil {
			return false
		}
	}
	return true
}

// state says whether f, which may be nil, is as the change leaves it, and as the change found it.
func (in intent) state(f *File) (isNew, isOld bool) {
	switch {
	case f == nil:
		return in.Remove, !in.Existed
	case in.Remove:
		return false, f.mark() == in.Mark
	}
	now, err := f.Content()
	return err == nil && contentMark(now) == in.Mark, err == nil && in.Existed && bytes.Equal(now, in.Before)
}

// settle makes a removal, and undoes a write.
func (in intent) settle(target Target, f *File) error {
	restore := in.Existed && !in.Remove
	if _, err := commitOne(Change{Target: target, Old: f, Data: in.Before, Remove: !restore}); err != nil {
		return err
	}
	if restore && f.Info.Mode() != in.Mode {
		return target.Root.Chmod(target.Name, in.Mode) // another file had been moved here
	}
	for name, n := target.Name, 0; n < in.NewFolders; n++ {
		name = filepath.Dir(name)
		_ = target.Root.Remove(name) // unless it holds something else
	}
	return nil
}
