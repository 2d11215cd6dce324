//go:build unix

package process

import (
	"os/exec"
	"syscall"
)

func FindShell() (string, error) {
	if program, err := exec.LookPath("bash"); err == nil {
		return program, nil
	}
	return exec.LookPath("sh")
}

// A Group is a command and the processes that it starts.
type Group struct{ id int }

func Start(cmd *exec.Cmd) (*Group, error) {
	// A new session is a new group too, and has no terminal to ask for a password on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &Group{cmd.Process.Pid}, nil
}

func (g *Group) Kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (g *Group) Alive() bool { return syscall.Kill(-g.id, 0) == nil }

func (g *Group) Close() {}
