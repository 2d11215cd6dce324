package preflight

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// A prober looks at the names of one walk.
type prober struct{}

func (prober) close() {}

func (prober) lstat(name string) (entry, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return entry{}, err
	}
	// A junction is reported as irregular, and so are files that are no links.
	if info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		if _, err := os.Readlink(name); err == nil {
			return entry{link: true}, nil
		}
	}
	return entry{dir: info.IsDir(), hardLinked: info.Mode().IsRegular() && hardLinked(name)}, nil
}

// hardLinked reports true when it cannot tell, since that only costs a wait.
func hardLinked(name string) bool {
	wide, err := windows.UTF16PtrFromString(name)
	if err != nil {
		return true
	}
	const share = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
	handle, err := windows.CreateFile(wide, 0, share, nil, windows.OPEN_EXISTING, 0, 0)
	if err != nil {
		return true
	}
	defer func() { _ = windows.CloseHandle(handle) }()
	var info windows.ByHandleFileInformation
	return windows.GetFileInformationByHandle(handle, &info) != nil || info.NumberOfLinks > 1
}

// anchor makes name absolute. Windows drops ".." and trailing dots as text, before it follows any link.
func anchor(dir, name string) string {
	switch {
	case filepath.VolumeName(name) != "":
	case name != "" && os.IsPathSeparator(name[0]):
		name = filepath.VolumeName(dir) + name
	default:
		name = filepath.Join(dir, name)
	}
	if full, err := filepath.Abs(name); err == nil {
		return full
	}
	return name
}

func nativeName(dir, name string) string { return anchor(dir, name) }

// longName expands short names such as PROGRA~1 in a path that exists.
func longName(name string) string {
	if long, err := filepath.EvalSymlinks(name); err == nil {
		return long
	}
	return name
}
