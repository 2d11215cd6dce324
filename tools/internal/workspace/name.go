package workspace

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"unicode/utf8"
)

// Each step of os.Root starts at the top, so making folders is quadratic in their depth.
const maxElement, maxPath, maxDepth = 255, 4096, 256

var loginName = regexp.MustCompile(`^~[a-z_][a-z0-9_.-]*$`)

// Expand puts the home folder in the place of a leading ~ or $HOME, and rejects
// a name that no file can have. The system would notice that only if its folder
// exists, which may be up to a call that runs beside this one.
func Expand(name string) (string, error) {
	switch first, _, more := strings.Cut(filepath.ToSlash(name), "/"); {
	case first == "~" || first == "$HOME" || first == "${HOME}":
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("the home folder is not known (%w); give an absolute path", err)
		}
		name = home + name[len(first):]
	case more && strings.HasPrefix(first, "~") && loginName.MatchString(first):
		return "", errors.New("another user's home folder is not looked up; give an absolute path, or start with ./ for a folder of that very name")
	}
	return name, checkName(name)
}

func checkName(name string) error {
	switch {
	case name == "":
		return errors.New("a path must not be empty")
	case len(name) > maxPath:
		return fmt.Errorf("the path is longer than %d bytes", maxPath)
	case strings.Count(filepath.ToSlash(name), "/") > maxDepth:
		return fmt.Errorf("the path is more than %d folders deep", maxDepth)
	case strings.ContainsRune(name, 0):
		return errors.New("a path cannot hold a NUL character")
	}
	for element := range strings.SplitSeq(filepath.ToSlash(name), "/") {
		if len(element) > maxElement && (runtime.GOOS == "linux" || utf8.RuneCountInString(element) > maxElement) {
			return fmt.Errorf("a name in it is longer than %d bytes", maxElement)
		}
	}
	return nil
}
