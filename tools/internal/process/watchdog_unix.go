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
// the processes whose limits match $1.
const watchdogScript = `trap '' HUP INT TERM
while read -r line; do groups=$line; done
marked() { [ "$1" ] && grep -ls "$1" /proc/[0-9]*/limits | cut -d/ -f3; }
pids=$(marked "$1")
[ "$pids$groups" ] || exit
kill -s TERM -- ${pids:-$groups}
kill -s CONT -- ${pids:-$groups}
sleep 1
kill -s KILL -- $groups $(marked "$1")`

// A watchdog is a shell that ends the commands if the host dies. It starts with
// the first command, and again with the next one if something has killed it.
type watchdog struct {
	args []string // the shell, and $1

	mu     sync.Mutex // guards the rest
	groups []int
	cmd    *exec.Cmd
	input  *os.File
}

func (w *watchdog) watch(group int) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.groups = append(w.groups, group)
	if w.cmd != nil && w.sendLocked() == nil {
		return nil
	}
	w.stopLocked()
	cmd := exec.Command(w.args[0], "-c", watchdogScript, "toolbatch-watchdog", w.args[1])
	cmd.Args[0], cmd.Dir, cmd.Env = "sh", "/", []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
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
	if w.cmd != nil && w.sendLocked() != nil {
		w.stopLocked()
	}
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
