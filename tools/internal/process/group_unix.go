//go:build unix

package process

import (
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
)

func findShell() (string, error) {
	if program, err := exec.LookPath("bash"); err == nil {
		return program, nil
	}
	return exec.LookPath("sh")
}

// groups are those of one runner.
type groups struct {
	shell    string
	marks    marks
	watchdog watchdog
}

func newGroups(shell string) *groups {
	gs := &groups{shell: shell}
	gs.marks.choose()
	gs.watchdog.shell, gs.watchdog.marks = shell, gs.marks.pattern()
	return gs
}

// gate waits for a line, and then becomes the command's shell. So no command
// begins before it is marked and the watchdog knows of it.
const gate = `read -r _ && exec "$0" -c -- "$1" </dev/null 2>&3 3>&-`

func (gs *groups) start(c Command, stdout, stderr *os.File) (*group, error) {
	cmd := exec.Command(gs.shell, "-c", gate, gs.shell, c.Line)
	cmd.Args[0] = "sh" // under this name Bash reads no startup file
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.ExtraFiles = c.Dir, c.Env, stdout, []*os.File{stderr}
	opener, err := startSession(cmd)
	if err != nil {
		return nil, err
	}
	g := &group{shell: cmd, id: cmd.Process.Pid}
	g.marked = gs.marks.put(g.id)
	g.close = sync.OnceFunc(func() { gs.watchdog.forget(g.id) })
	if err := gs.watchdog.watch(g.id); err != nil {
		opener.Close()
		_ = cmd.Wait()
		g.close()
		return nil, fmt.Errorf("watchdog: %w", err)
	}
	_, _ = opener.WriteString("\n") // if the shell is dead, Wait will say so
	opener.Close()
	return g, nil
}

// startSession starts cmd and returns its input. A new session is a new process
// group too, and has no terminal to ask for a password on.
func startSession(cmd *exec.Cmd) (*os.File, error) {
	r, w, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	cmd.Stdin, cmd.SysProcAttr = r, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

// close must come after that of every group.
func (gs *groups) close() {
	// A daemon can slip through a survey of its group by forking at that moment.
	if strays := (&group{marked: gs.marks.all()}); strays.alive() {
		noShell := make(chan struct{})
		close(noShell)
		terminate(strays, noShell)
	}
	gs.watchdog.close()
}

// A group is a shell and the processes that it starts: those in its process
// group and, on Linux, those that have left it.
type group struct {
	shell  *exec.Cmd
	id     int // of the shell, its process group and its session; zero if none
	marked markRange
	close  func()
}

func (g *group) interrupt() {
	g.signal(syscall.SIGTERM)
	g.signal(syscall.SIGCONT) // a stopped process cannot act on it
}

func (g *group) kill() { g.signal(syscall.SIGKILL) }

func (g *group) signal(signal syscall.Signal) {
	if g.id != 0 {
		_ = syscall.Kill(-g.id, signal)
	}
	members, _ := g.members()
	for _, pid := range members {
		// Many programs take a second SIGTERM as an order to skip their cleanup.
		if id, err := syscall.Getpgid(pid); err == nil && id != g.id {
			_ = syscall.Kill(pid, signal)
		}
	}
}

// alive reports whether a process is left. The shell must have been waited for.
func (g *group) alive() bool {
	if members, known := g.members(); known || g.id == 0 {
		return len(members) > 0
	}
	for collect(-g.id) {
	}
	return syscall.Kill(-g.id, 0) == nil
}

// collect waits for a child that has ended, if there is one. The orphans of a
// command become children of a host that is process 1 or a subreaper.
func collect(pid int) bool {
	ended, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil)
	return ended > 0
}

func exitCode(state *os.ProcessState) int {
	if state != nil {
		if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
			return 128 + int(status.Signal())
		}
	}
	return state.ExitCode()
}

// writeProgram writes a file that is about to be run. A child that is forked
// while the file is open would hold it too, and make it "busy".
func writeProgram(name, text string) error {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return os.WriteFile(name, []byte(text), 0o700)
}
