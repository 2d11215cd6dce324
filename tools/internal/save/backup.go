package save

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
)

// A backup holds both contents of a file that is being overwritten: the old one
// to restore, and the new one to tell half a save from a later change.
//
// It lies beside the file, so that it lasts as long as the volume. The user's
// store has a link to the file under its identity, by which its names in other
// folders find the backup. If the folder takes no new file, the store holds the
// backup itself.
//
// On disk it is before, after, the length of before in 8 bytes, and a CRC-32 of
// both contents in 4. The numbers are big-endian.
type backup struct{ before, after []byte }

const trailerSize = 8 + 4

func (b backup) checksum() uint32 {
	return crc32.Update(crc32.ChecksumIEEE(b.before), crc32.IEEETable, b.after)
}

// besideName leaves out the device, whose number may change with a restart.
func (id identity) besideName() string {
	return fmt.Sprintf("%s%x%s", backupPrefix, id.number, temporarySuffix)
}

func (id identity) storeName() string { return fmt.Sprintf("%x-%x", id.device, id.number) }

// besidePath returns where the backup lies if the file was saved under the name path.
func (id identity) besidePath(path string) string {
	return filepath.Join(filepath.Dir(path), id.besideName())
}

// writeBackup returns once b is on disk, with the paths to remove after the save.
func (f *File) writeBackup(dir *os.Root, b backup) ([]string, error) {
	var paths []string
	err := b.write(dir, f.id.besideName())
	if err == nil {
		paths = append(paths, f.id.besidePath(f.target.path()))
	}
	storeErr := addToStore(func(store *os.Root) error {
		if err == nil {
			return store.Symlink(f.target.path(), f.id.storeName())
		}
		return b.write(store, f.id.storeName())
	})
	if storeErr != nil {
		return paths, err
	}
	return append(paths, filepath.Join(storePath(), f.id.storeName())), nil
}

func (b backup) write(dir *os.Root, name string) error {
	f, err := dir.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	trailer := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(nil, uint64(len(b.before))), b.checksum())
	for _, part := range [][]byte{b.before, b.after, trailer} {
		if err == nil {
			_, err = f.Write(part)
		}
	}
	if err == nil {
		err = flush(f)
	}
	err = errors.Join(err, f.Close())
	if err != nil {
		_ = dir.Remove(name)
	}
	return err
}

// readBackup returns an empty backup if there is no whole one at path. Its save
// had then not touched the file yet.
func readBackup(path string) (backup, error) {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return backup{}, nil // the store's link, for one
	}
	data, err := os.ReadFile(path)
	if err != nil || len(data) < trailerSize {
		return backup{}, err
	}
	data, trailer := data[:len(data)-trailerSize], data[len(data)-trailerSize:]
	split := min(binary.BigEndian.Uint64(trailer), uint64(len(data)))
	if b := (backup{data[:split], data[split:]}); b.checksum() == binary.BigEndian.Uint32(trailer[8:]) {
		return b, nil
	}
	return backup{}, nil
}

// backups returns the paths of the file's backup and of the link to it, if there are any.
func (f *File) backups() []string {
	var paths []string
	add := func(path string) {
		// Another user could plant a backup, to have us write its content.
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && ours(info) {
			paths = append(paths, path)
		}
	}
	// A plain read is spared this look: the store tells it of any backup.
	if f.locked || f.HardLinked() {
		add(f.id.besidePath(f.target.path()))
	}
	entry := filepath.Join(storePath(), f.id.storeName())
	if _, err := os.Lstat(entry); err != nil {
		return paths
	}
	store, err := openStore()
	if err != nil {
		return paths
	}
	defer store.Close()
	if saved, err := store.Readlink(f.id.storeName()); err == nil && (len(paths) == 0 || f.id.besidePath(saved) != paths[0]) {
		add(f.id.besidePath(saved))
	}
	return append(paths, entry)
}

func removeAll(paths []string) {
	for _, path := range paths {
		_ = os.Remove(path)
	}
	removeEmptyStore()
}
