package ledger

import (
	"hash/crc32"
	"io/fs"
)

// MaxHashed is the size up to which a file is known by its content. It is above
// what one Write can hold. A glance at a larger file should not read all of it.
const MaxHashed = 16 << 20

// A Version identifies the content of a file. A checksum sees through a touch, and
// catches a change of the same size within one tick of the file system's clock.
type Version struct {
	Size int64 `json:"size"`
	// Castagnoli and IEEE are the two CRC-32 sums, up to MaxHashed. Together they
	// are as good as one of 64 bits, and processors compute them at memory speed.
	Castagnoli uint32 `json:"crc32c,omitempty"`
	IEEE       uint32 `json:"crc32,omitempty"`
	// Modified is the time of the last change in nanoseconds, above MaxHashed.
	Modified int64 `json:"modified,omitempty,string"`
}

// Missing is the version of a file that does not exist.
var Missing = Version{Size: -1}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Write makes v the version of its content followed by p. The zero Version is that of no bytes.
func (v *Version) Write(p []byte) (int, error) {
	v.Size += int64(len(p))
	v.Castagnoli = crc32.Update(v.Castagnoli, castagnoli, p)
	v.IEEE = crc32.Update(v.IEEE, crc32.IEEETable, p)
	return len(p), nil
}

// VersionOf returns the version of the file that info describes and that holds
// data. Above MaxHashed, data is not needed.
func VersionOf(data []byte, info fs.FileInfo) Version {
	if info.Size() > MaxHashed {
		return Version{Size: info.Size(), Modified: changeTime(info)}
	}
	var v Version
	_, _ = v.Write(data)
	return v
}
