//go:build unix

package tools

import (
	"os/exec"
	"syscall"
)

func findShell() (string, error) {
	if program, err := exec.LookPath("bash"); err == nil {
		return program, nil
	}
	return exec.LookPath("sh")
}

// A processGroup is a command and the processes that it starts.
type processGroup struct{ id int }

func startGroup(cmd *exec.Cmd) (*processGroup, error) {
	// A new session is a new group too, and has no terminal to ask for a password on.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return &processGroup{cmd.Process.Pid}, nil
}

func (g *processGroup) kill() { _ = syscall.Kill(-g.id, syscall.SIGKILL) }

func (g *processGroup) alive() bool { return syscall.Kill(-g.id, 0) == nil }

func (g *processGroup) close() {}
