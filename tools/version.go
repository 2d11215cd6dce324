package tools

import (
	"hash/maphash"
	"io"
	"io/fs"

	"github.com/toolbatch/toolbatch/tools/internal/save"
)

// maxHashed is the size up to which a file is known by its content. It is above
// what one Write can hold. A glance at a larger file should not read all of it.
const maxHashed = 16 << 20

var hashSeed = maphash.MakeSeed()

// A version identifies the content of a file. A hash sees through a touch, and
// catches a change of the same size within one tick of the file system's clock.
type version struct {
	size     int64
	hash     uint64 // up to maxHashed
	modified int64  // above maxHashed
}

var missing = version{size: -1}

func contentVersion(data []byte) version {
	return version{size: int64(len(data)), hash: maphash.Bytes(hashSeed, data)}
}

func statVersion(info fs.FileInfo) version {
	return version{size: info.Size(), modified: info.ModTime().UnixNano()}
}

// A versionReader finds the version of a file from the very bytes that are read.
type versionReader struct {
	file *save.File
	hash maphash.Hash
	size int64
}

func newVersionReader(f *save.File) *versionReader {
	r := &versionReader{file: f}
	r.hash.SetSeed(hashSeed)
	return r
}

func (r *versionReader) hashed() bool { return r.file.Info.Size() <= maxHashed }

// Read ends at the size that the file had when it was opened, so a log that
// keeps growing cannot hold it.
func (r *versionReader) Read(p []byte) (int, error) {
	// Files in /proc claim to be empty.
	if size := r.file.Info.Size(); size > 0 && r.size >= size || size == 0 && r.size >= maxHashed {
		return 0, io.EOF
	}
	n, err := r.file.Read(p)
	if r.size += int64(n); r.hashed() {
		_, _ = r.hash.Write(p[:n])
	}
	return n, err
}

// finish reads what is left to be hashed, and returns the version.
func (r *versionReader) finish() (version, error) {
	if !r.hashed() {
		return statVersion(r.file.Info), nil
	}
	_, err := io.Copy(io.Discard, r)
	return version{size: r.size, hash: r.hash.Sum64()}, err
}

// versionOf returns the version of a file that holds data.
func versionOf(data []byte, info fs.FileInfo) version {
	if len(data) > maxHashed {
		return statVersion(info)
	}
	return contentVersion(data)
}
