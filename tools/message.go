package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"syscall"

	"github.com/toolbatch/toolbatch/internal/regular"
)

// fileError says what went wrong with the file that the model calls name.
func fileError(name string, err error) error {
	switch err = systemError(err); {
	case errors.Is(err, fs.ErrNotExist):
		err = errMissing
	case errors.Is(err, regular.ErrFolder):
		err = fmt.Errorf("%w; Glob lists the files in a folder", err)
	case errors.Is(err, regular.ErrLink):
		err = errRedirected
	case errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%s: one of its folders is a file (%w)", quoted(name), err)
	}
	return fmt.Errorf("%s: %w", quoted(name), err)
}

// quoted repeats a name that the model gave, without the middle of a long one.
func quoted(name string) string {
	const end = 150
	if len(name) > 2*end {
		name = strings.ToValidUTF8(name[:end]+"…"+name[len(name)-end:], "")
	}
	return strconv.Quote(name)
}

// A shortened error is one from elsewhere that may repeat a whole path.
type shortened struct{ error }

func (e shortened) Error() string { return fmt.Sprintf("%.800s", e.error) }

func (e shortened) Unwrap() error { return e.error }

// systemError drops the paths from an error of package os. That of a temporary
// file would make one failure read differently each time.
func systemError(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return systemError(pathErr.Err)
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return systemError(linkErr.Err)
	}
	return err
}
