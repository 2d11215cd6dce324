package process

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// findShell prefers the Bash of Git for Windows, since the one on PATH is often
// the launcher of WSL, which sees other paths.
func findShell() (string, error) {
	if git, err := exec.LookPath("git"); err == nil {
		if program, err := exec.LookPath(filepath.Join(git, `..\..\bin\bash.exe`)); err == nil {
			return program, nil
		}
	}
	return exec.LookPath("bash")
}

// groups are those of one runner.
type groups struct{ shell string }

func newGroups(shell string) *groups { return &groups{shell} }

func (*groups) close() {}

// A group is a job object, which a command's children join as they start. The
// system kills them when its handle is closed, so also when the host dies.
type group struct {
	shell *exec.Cmd
	job   windows.Handle
}

func (gs *groups) start(c Command, stdout, stderr *os.File) (_ *group, err error) {
	g := &group{shell: exec.Command(gs.shell, "-c", "--", c.Line)}
	g.job, err = windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			g.close()
		}
	}()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return nil, err
	}
	cmd := g.shell
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = c.Dir, c.Env, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	var assignErr error
	err = cmd.Process.WithHandle(func(process uintptr) {
		assignErr = windows.AssignProcessToJobObject(g.job, windows.Handle(process))
	})
	if err := errors.Join(err, assignErr); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return nil, err
	}
	return g, nil
}

// interrupt kills, since a process with no console cannot be asked to end.
func (g *group) interrupt() { g.kill() }

func (g *group) kill() { _ = windows.TerminateJobObject(g.job, 1) }

func (g *group) alive() bool {
	var info struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_, _   uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), nil)
	return err == nil && info.active > 0
}

func (g *group) close() {
	if g.job != 0 {
		_ = windows.CloseHandle(g.job)
		g.job = 0
	}
}

func (*group) reap() {}

func (*group) runnable() int { return 1 }

func exitCode(state *os.ProcessState) int { return state.ExitCode() }

func writeProgram(name, text string) error { return os.WriteFile(name, []byte(text), 0o700) }
