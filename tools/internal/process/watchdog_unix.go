//go:build unix

package process

import (
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"time"
)

// watchdogScript reads lists of process groups until the pipe closes, which the
// system sees to however the host dies. It then ends those of the last list, and
// the processes whose limits match $MARKS.
const watchdogScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
marked() { [ "$MARKS" ] && grep -ls "$MARKS" /proc/[0-9]*/limits | cut -d/ -f3; }
pids=$(marked)
[ "$pids$groups" ] || exit
kill -s TERM -- ${pids:-$groups}
kill -s CONT -- ${pids:-$groups}
sleep 1
kill -s KILL -- $groups $(marked)`

// A watchdog is a shell that ends the commands if the host dies. It starts with
// the first command, and again if something has killed it, as soon as a command
// starts or ends.
type watchdog struct {
	shell, marks string

	mu     sync.Mutex // guards the rest
	groups []int
	cmd    *exec.Cmd
	input  *os.File
}

func (w *watchdog) watch(group int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	return w.updateLocked()
}

func (w *watchdog) updateLocked() error {
	if w.cmd != nil && w.sendLocked() == nil {
		return nil
	}
	w.stopLocked()
	// In the arguments, the script would match a command's "pgrep -f sleep".
	cmd := exec.Command(w.shell, "-c", `eval "$SCRIPT"`, "toolbatch-watchdog")
	cmd.Args[0], cmd.Dir = "sh", "/"
	cmd.Env = []string{"SCRIPT=" + watchdogScript, "MARKS=" + w.marks, "PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	input, err := startSession(cmd)
	if err != nil {
		return err
	}
	w.cmd, w.input = cmd, input
	return w.sendLocked()
}

func (w *watchdog) forget(group int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if i := slices.Index(w.groups, group); i >= 0 {
		w.groups = slices.Delete(w.groups, i, i+1)
	}
	_ = w.updateLocked() // the next command tries again, and reports a failure
}

func (w *watchdog) sendLocked() error {
	var line []byte
	for _, group := range w.groups {
		line = strconv.AppendInt(append(line, ' '), int64(-group), 10)
	}
	_ = w.input.SetWriteDeadline(time.Now().Add(grace)) // in case it has been stopped
	_, err := w.input.Write(append(line, '\n'))
	return err
}

func (w *watchdog) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopLocked()
}

// stopLocked kills the watchdog before it can see its pipe close.
func (w *watchdog) stopLocked() {
	if w.cmd != nil {
		_ = w.cmd.Process.Kill()
		_ = w.cmd.Wait()
		w.input.Close()
		w.cmd, w.input = nil, nil
	}
}
