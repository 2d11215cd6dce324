package save

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// errNoRename means that a new file cannot stand in for the old one.
var errNoRename = errors.New("the file cannot be replaced by a rename")

// Replace gives the file new content, or leaves it as it was. It returns the new
// state. Afterwards the file is good only for Close.
func (f *File) Replace(ctx context.Context, data []byte) (fs.FileInfo, error) {
	return replaceFile(ctx, f.root, f.name, f, data)
}

func replaceFile(ctx context.Context, root *os.Root, name string, old *File, data []byte) (fs.FileInfo, error) {
	dir, err := openFolder(root, filepath.Dir(name))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	name = filepath.Base(name)
	if !old.HardLinked() {
		if info, err := renameOver(ctx, dir, name, old, data); !errors.Is(err, errNoRename) {
			return info, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	f, err := openRegular(dir, name, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if !unchanged(old.Info, f.Info) {
		return nil, errRaced
	}
	if err := f.overwrite(data); err != nil {
		_ = dir.Chtimes(name, time.Time{}, f.Info.ModTime())
		return nil, err
	}
	return f.Stat()
}

// renameOver swaps a new file in, so that a reader sees all of one content or the other.
func renameOver(ctx context.Context, dir *os.Root, name string, old *File, data []byte) (fs.FileInfo, error) {
	d, err := newDraft(dir, 0o600)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS) {
		return nil, errNoRename // only the file is writable, not its folder
	} else if err != nil {
		return nil, err
	}
	defer d.discard()
	if _, err := d.Write(data); err != nil {
		return nil, err
	}
	if old.copyMetadata(d.File) != nil {
		return nil, errNoRename // somebody else's file, say
	}
	if err := flush(d.File); err != nil {
		return nil, err
	}
	info, err := d.seal(ctx)
	if err != nil {
		return nil, err
	}
	// The user's editor takes no lock, and the flush took a while.
	if now, err := dir.Lstat(name); err != nil || !unchanged(old.Info, now) {
		return nil, errRaced
	}
	old.Close() // Windows does not rename over an open file
	if d.publish(name) != nil {
		return nil, errNoRename // a mount point, say
	}
	return info, nil
}

func unchanged(a, b fs.FileInfo) bool {
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime())
}

// flush keeps a power cut from taking both the old content and the new, and
// brings out the errors that some file systems put off.
func flush(f *os.File) error {
	if err := f.Sync(); !errors.Is(err, errors.ErrUnsupported) && !errors.Is(err, syscall.EINVAL) {
		return err
	}
	return nil
}

// overwrite changes the file in place, and undoes that if it fails. It grows the
// file first and shrinks it last, so a full disk is met before any old byte is
// touched, and the file is never empty in between.
func (f *File) overwrite(data []byte) error {
	backup, err := f.Head(int64(len(data)))
	if err != nil {
		return err
	}
	same := 0
	for same < len(backup) && backup[same] == data[same] {
		same++
	}
	_, err = f.writeFrom(len(backup), data)
	changed := 0
	if err == nil {
		changed, err = f.writeFrom(same, data[:len(backup)])
	}
	if err == nil {
		err = flush(f.File)
	}
	if err == nil {
		err = f.Truncate(int64(len(data)))
	}
	if f.Info.Mode()&(fs.ModeSetuid|fs.ModeSetgid) != 0 {
		defer func() { _ = f.Chmod(f.Info.Mode()) }() // a write clears these bits
	}
	if err == nil {
		return nil
	}
	truncateErr := f.Truncate(f.Info.Size())
	if _, writeErr := f.writeFrom(same, backup[:same+changed]); writeErr != nil || truncateErr != nil {
		return fmt.Errorf("the write failed and could not be undone, so the file may be damaged: %v", err) //nolint:errorlint // wrapped, it would be reported alone
	}
	return err
}

// writeFrom stores data[offset:] at that offset. Unlike WriteAt, it counts the
// bytes of a write that failed part of the way.
func (f *File) writeFrom(offset int, data []byte) (int, error) {
	if offset == len(data) {
		return 0, nil
	}
	if _, err := f.Seek(int64(offset), 0); err != nil {
		return 0, err
	}
	return f.Write(data[offset:])
}
