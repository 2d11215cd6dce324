package process

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// gitWrapper runs git diff and git describe on a copy of the index.
//
// Both refresh the index under index.lock whatever GIT_OPTIONAL_LOCKS says, and
// another agent's git add fails if it meets that lock. The one setting against
// it, diff.autoRefreshIndex, makes diff list files that were only touched.
//
// The copy keeps its time, which git compares with those of the files. It is
// tried again because cp refuses a file that is replaced under it. The copy's
// own lock is taken beforehand, so that git does not spend time on refreshing it.
const gitWrapper = `#!/bin/sh
PATH=$TOOLBATCH_PATH
gitdir() {
	first=1 value=
	for word do
		[ "$first" ] && set -- && first=
		case $value:$word in
		:-C | :-c | :--git-dir | :--work-tree) value=1 ;;
		1:* | :-*) value= ;;
		:diff | :describe) exec git "$@" rev-parse --absolute-git-dir 2>/dev/null ;;
		*) break ;;
		esac
		set -- "$@" "$word"
	done
	exit 1
}
dir=$(gitdir "$@") && [ -f "$dir/index" ] && [ -z "$GIT_INDEX_FILE" ] || exec git "$@"
for try in 1 2 3 4 5; do
	cp -p "$dir/index" "$0.$$" 2>/dev/null || continue
	: >"$0.$$.lock"
	GIT_INDEX_FILE=$0.$$ git "$@"
	status=$?
	rm -f "$0.$$" "$0.$$.lock"
	exit $status
done
exec git "$@"
`

func mayLockIndex(line string) bool {
	return strings.Contains(line, "git") && (strings.Contains(line, "diff") || strings.Contains(line, "describe"))
}

var avoidsWrapper = regexp.MustCompile(`bin/git|submodule=diff|command +-p|sh +(-\w+ +)*(-\w*l|--login)`)

// LocksIndex reports whether a command may take git's index.lock even as
// [Command.ReadOnly], because it runs a git that is not looked up on the PATH
// which it is given. Git runs one such for the diff of a submodule.
func LocksIndex(line string) bool { return mayLockIndex(line) && avoidsWrapper.MatchString(line) }

// spareIndex puts the wrapper in a new folder, and that at the front of the PATH
// of env. So it also serves a git that xargs, find or timeout runs.
// Without a temporary folder, the command is better run as it is than not at all.
func spareIndex(env []string) (dir string, _ []string) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", env
	}
	dir, err = os.MkdirTemp(temp, "toolbatch-git")
	if err != nil {
		return "", env
	}
	if writeProgram(filepath.Join(dir, "git"), gitWrapper) != nil {
		return dir, env
	}
	path := "/usr/local/bin:/usr/bin:/bin"
	for _, variable := range env {
		if name, value, _ := strings.Cut(variable, "="); sameName(name, "PATH") {
			path = value
		}
	}
	return dir, append(slices.Clip(env), "TOOLBATCH_PATH="+path, "PATH="+dir+string(os.PathListSeparator)+path)
}
