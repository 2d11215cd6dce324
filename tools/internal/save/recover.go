package save

import (
	"bytes"
	"errors"
	"fmt"
	"os"
)

// sector is the unit in which a write can be cut short: a kill stops it between
// two pages, and a power cut between two sectors.
const sector = 512

// recoverToRead is recover for a reader, who may have no right to write. It opens the file anew.
func recoverToRead(target Target, paths []string) (*File, error) {
	files, cause := tryOpenAll([]Target{target})
	CloseAll(files)
	if errors.Is(cause, errBusy) {
		return nil, errBusy
	}
	f, err := open(target, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	if err := f.tryLock(shared); err != nil {
		f.Close()
		return nil, err
	}
	if _, torn, _ := f.torn(paths); torn {
		f.Close()
		if cause == nil {
			return nil, errBusy // another save has been killed since
		}
		return nil, notRestored(paths, cause)
	}
	return f, nil
}

// recover undoes a save that was killed while it overwrote the file, and removes
// its backup. The file must be locked, so no save of it is under way.
func (f *File) recover() error {
	paths := f.backups()
	if len(paths) == 0 {
		return nil
	}
	b, torn, err := f.torn(paths)
	if torn {
		err = f.putBack(b.before)
	}
	if err != nil {
		return notRestored(paths, err)
	}
	removeAll(paths)
	info, err := f.Stat()
	if err == nil {
		f.Info = info
	}
	return err
}

// torn reports whether the file holds half of a save, and returns its backup.
func (f *File) torn(paths []string) (b backup, torn bool, err error) {
	now, err := f.current()
	if err != nil {
		return backup{}, false, err
	}
	for _, path := range paths {
		b, err = readBackup(path)
		if err != nil || b.explains(now) {
			return b, err == nil, err
		}
	}
	return backup{}, false, nil
}

func notRestored(paths []string, cause error) error {
	//nolint:errorlint // wrapped, a system error would be reported alone
	return fmt.Errorf("a save of it was interrupted, and its old content could not be restored from %s: %v", paths[0], cause)
}

// explains reports whether now is a state that turn could have left on its way
// from before to after. Anything else is a finished save, or a later change.
func (b backup) explains(now []byte) bool {
	if bytes.Equal(now, b.before) || bytes.Equal(now, b.after) {
		return false
	}
	common, longer := len(b.before), b.after
	if len(b.before) > len(b.after) {
		common, longer = len(b.after), b.before
	}
	// A size between the two is that of a file which was still growing.
	sizeFits := len(now) == common || len(now) == len(longer) || len(now) > common && len(now)%sector == 0
	if !sizeFits || !bytes.HasPrefix(longer[common:], now[common:]) {
		return false
	}
	for start := 0; start < common; start += sector {
		end := min(start+sector, common)
		if !bytes.Equal(now[start:end], b.before[start:end]) && !bytes.Equal(now[start:end], b.after[start:end]) {
			return false
		}
	}
	return true
}
