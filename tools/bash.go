package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/process"
	"github.com/toolbatch/toolbatch/tools/shell"
)

const defaultBashTimeout = 120_000 // ms

type bashArgs struct {
	Command     string `json:"command" minLength:"1" jsonschema:"The command line."`
	Timeout     int    `json:"timeout,omitempty" minimum:"0" maximum:"3600000" jsonschema:"Milliseconds after which the command is killed. The default is 120000."`
	Description string `json:"description,omitempty" jsonschema:"A few words for the user on what the command does."`
}

func (s *Set) addBash() error {
	program, err := process.FindShell()
	if err != nil {
		return fmt.Errorf("tools: Bash: %w", err)
	}
	tool, err := newEntry(s, Tool[bashArgs]{
		Name: "Bash",
		Description: "Runs a command in a fresh shell in the working folder, with no input and no terminal. " +
			"It returns standard output and standard error together, without the middle if they are long, and the exit status if that is not 0. " +
			"For files, prefer Read, Glob, Grep, Write and Edit.",
		Run: func(ctx context.Context, args bashArgs, _ Files) (batch.Output, error) {
			text, err := s.runCommand(ctx, program, args)
			return batch.Output{Text: text}, err
		},
	})
	if err != nil {
		return err
	}
	tool.schedule = shell.Tool("command")
	return s.add(tool)
}

func (s *Set) runCommand(ctx context.Context, program string, args bashArgs) (string, error) {
	if strings.ContainsRune(args.Command, 0) {
		return "", errors.New("a command cannot hold a NUL character")
	}
	timeout := time.Duration(cmp.Or(args.Timeout, defaultBashTimeout)) * time.Millisecond
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	// With a pipe of our own, Wait returns when the shell does, whoever else holds it.
	r, w, err := os.Pipe()
	if err != nil {
		return "", err
	}
	cmd := exec.Command(program, "-c", "--", args.Command)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.space.Dir(), w, w
	// Otherwise git status writes to the index, and could not run as a read.
	cmd.Env = append(cmd.Environ(), "GIT_OPTIONAL_LOCKS=0")
	var group *process.Group
	if err = ctx.Err(); err == nil {
		group, err = process.Start(cmd)
	}
	w.Close()
	if err != nil {
		r.Close()
		if errors.Is(err, syscall.E2BIG) {
			return "", errors.New("the command is longer than the system allows; Write it to a file, and run that")
		}
		return "", fmt.Errorf("the command could not start: %w", systemError(err))
	}
	output, drained := new(process.Capture), make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(output, r)
	}()

	spare := context.AfterFunc(limited, group.Kill)
	err = cmd.Wait()
	killed := !spare()
	complete := awaitOutput(drained)
	text := output.String()
	s.release(group, r, drained)

	switch {
	case killed && err != nil && ctx.Err() != nil:
		return text, fmt.Errorf("the command was killed: %w", ctx.Err())
	case killed && err != nil:
		return text, fmt.Errorf("the command timed out after %v and was killed; timeout is in milliseconds (%w)", timeout, context.DeadlineExceeded)
	case !complete:
		text += "\n[A background process is still running. What it prints from now on is not shown.]"
	case text == "" && err == nil:
		text = "[No output. Exit status 0.]"
	}
	return text, err
}

// awaitOutput gives the output a moment to end, as a background process may hold
// it open. It waits in steps, so that one stall of this process cannot use it all.
func awaitOutput(drained <-chan struct{}) bool {
	const steps, step = 10, 25 * time.Millisecond
	for range steps {
		select {
		case <-drained:
			return true
		case <-time.After(step):
		}
	}
	return false
}

// release lets go of a command whose shell has exited. What that left in the
// background, such as a server, lives on until the set is closed.
func (s *Set) release(group *process.Group, output io.Closer, drained <-chan struct{}) {
	s.busy.Go(func() {
		defer func() {
			group.Close()
			output.Close()
			<-drained
		}()
		// Once a group is empty, its number may go to a stranger. So keep looking.
		for group.Alive() {
			select {
			case <-s.closing.Done():
				group.Kill()
				return
			case <-time.After(250 * time.Millisecond):
			}
		}
		// A process that left the group would die of a closed pipe.
		select {
		case <-s.closing.Done():
		case <-drained:
		}
	})
}
