package save

import (
	"os"

	"golang.org/x/sys/windows"
)

func (f *File) HardLinked() bool {
	var info windows.ByHandleFileInformation
	err := windows.GetFileInformationByHandle(windows.Handle(f.Fd()), &info)
	return err != nil || info.NumberOfLinks > 1
}

// copyMetadata does nothing: the mode holds only the read-only flag, which a
// writable file lacks, and dst takes its access list from the folder.
func (f *File) copyMetadata(*os.File) error { return nil }
