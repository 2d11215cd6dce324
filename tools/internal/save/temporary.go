package save

import (
	"crypto/rand"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/toolbatch/toolbatch/internal/regular"
)

const (
	temporaryPrefix = ".toolbatch-"
	temporarySuffix = ".tmp"
	backupPrefix    = temporaryPrefix + "backup-"

	// orphanLife is how long a backup outlasts its file's name in the folder. A
	// hard link elsewhere may still need it.
	orphanLife = 7 * 24 * time.Hour
)

// IsTemporary reports whether a file's base name is one that a save gives to a
// draft or a backup. No search should show such a file.
func IsTemporary(base string) bool {
	return strings.HasPrefix(base, temporaryPrefix) && strings.HasSuffix(base, temporarySuffix)
}

// temporaryName leaves out the file's own name, which may be as long as a name can be.
func temporaryName() string { return temporaryPrefix + rand.Text() + temporarySuffix }

// sweeps holds, for recent folders, the time before which they are not listed again.
var sweeps = struct {
	sync.Mutex
	next map[string]time.Time
}{next: make(map[string]time.Time)}

// sweep removes what killed processes have left in dir. Many saves in one large
// folder must not be quadratic, so a folder rests for a multiple of the time that
// its listing took.
func sweep(dir *os.Root) {
	const rest, mostFolders = 1000, 1024
	start := time.Now()
	sweeps.Lock()
	next := sweeps.next[dir.Name()]
	sweeps.Unlock()
	if start.Before(next) {
		return
	}
	removeLeftovers(dir)
	sweeps.Lock()
	defer sweeps.Unlock()
	if len(sweeps.next) >= mostFolders {
		clear(sweeps.next)
	}
	sweeps.next[dir.Name()] = start.Add(rest * time.Since(start))
}

func removeLeftovers(dir *os.Root) {
	folder, err := dir.OpenFile(".", os.O_RDONLY|regular.NeverWait, 0)
	if err != nil {
		return
	}
	names, _ := folder.Readdirnames(-1)
	folder.Close()
	for _, name := range names {
		if !IsTemporary(name) {
			continue
		}
		f, err := open(Target{dir, name}, os.O_RDONLY)
		if err != nil {
			continue
		}
		if isBackup := strings.HasPrefix(name, backupPrefix); isBackup && f.orphaned(names) || !isBackup && f.abandoned() {
			_ = dir.Remove(name)
		}
		f.Close()
	}
}

// abandoned reports whether the draft f has lost its process.
func (f *File) abandoned() bool {
	// A draft is locked before its first byte, so a new and empty one may be about to be.
	if f.Info.Size() == 0 && age(f.Info) < time.Minute {
		return false
	}
	f.locked = lock(f.File, shared) == nil
	return f.locked
}

// orphaned reports whether the backup f is old, and its file is none of names.
func (f *File) orphaned(names []string) bool {
	return age(f.Info) > orphanLife && !slices.ContainsFunc(names, func(name string) bool {
		other, err := open(Target{f.target.Root, name}, os.O_RDONLY)
		if err != nil {
			return false
		}
		defer other.Close()
		return other.id.besideName() == f.target.Name
	})
}

func age(info fs.FileInfo) time.Duration { return time.Since(info.ModTime()) }
