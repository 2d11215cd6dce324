package batch

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/internal/regular"
)

// A fileState identifies the content of a local file.
type fileState struct {
	known   bool // it is missing, or a regular file that can be read
	version ledger.Version
}

func stateOf(name string) fileState {
	version, err := versionOf(name)
	if errors.Is(err, fs.ErrNotExist) {
		return fileState{known: true, version: ledger.Missing}
	}
	return fileState{known: err == nil, version: version}
}

func versionOf(name string) (version ledger.Version, err error) {
	// OpenRoot would wait for a writer if the folder were a pipe, and Lstat fails on that.
	if err := regular.Check(os.Lstat(name)); err != nil {
		return version, err
	}
	folder, err := os.OpenRoot(filepath.Dir(name))
	if err != nil {
		return version, err
	}
	defer folder.Close()
	file, info, err := regular.OpenListed(folder, filepath.Base(name), os.O_RDONLY)
	if err != nil {
		return version, err
	}
	defer file.Close()
	if info.Size() > ledger.MaxHashed {
		return ledger.VersionOf(nil, info), nil
	}
	_, err = io.Copy(&version, file)
	return version, err
}
