//go:build linux || darwin

package save

import (
	"bytes"
	"errors"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// copyAttributes makes the extended attributes of dst those of src. On Linux
// they include the access control list.
func copyAttributes(dst, src *os.File) error {
	want, err := attributes(src)
	if err != nil {
		return err
	}
	have, err := attributes(dst)
	for name := range have {
		if _, keep := want[name]; !keep {
			err = errors.Join(err, unix.Fremovexattr(int(dst.Fd()), name))
		}
	}
	for name, value := range want {
		if old, ok := have[name]; !ok || !bytes.Equal(old, value) {
			err = errors.Join(err, unix.Fsetxattr(int(dst.Fd()), name, value, 0))
		}
	}
	return err
}

func attributes(f *os.File) (map[string][]byte, error) {
	fd := int(f.Fd())
	names, err := fetch(func(buf []byte) (int, error) { return unix.Flistxattr(fd, buf) })
	if errors.Is(err, errors.ErrUnsupported) {
		return nil, nil
	}
	values := make(map[string][]byte)
	for name := range strings.SplitSeq(string(names), "\x00") {
		if name != "" && err == nil {
			values[name], err = fetch(func(buf []byte) (int, error) { return unix.Fgetxattr(fd, name, buf) })
		}
	}
	return values, err
}

// fetch makes a system call twice: for the size of its answer, and for the answer.
func fetch(call func([]byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buf := make([]byte, size)
	if size, err = call(buf); err != nil {
		return nil, err
	}
	return buf[:size], nil
}
