package ledger

import (
	"io/fs"
	"syscall"
)

// changeTime cannot be set back, as cp -p and rsync do with the time of modification.
func changeTime(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Ctimespec.Nano() }
