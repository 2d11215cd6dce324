package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/tools/internal/process"
)

const defaultJobWait = 30 * time.Second

// ownerOf returns what stands for the agent of a call.
func ownerOf(files Files) *ledger.Ledger { return files.account.Ledger.Outermost() }

type bashOutputArgs struct {
	ID      string `json:"bash_id" minLength:"1" alias:"shell_id,task_id,id" jsonschema:"The id that Bash returned."`
	Filter  string `json:"filter,omitempty" jsonschema:"A regular expression. New lines that do not match it are discarded."`
	Block   *bool  `json:"block,omitempty" alias:"wait" jsonschema:"Wait until the command ends or, with filter, until a line matches."`
	Timeout int    `json:"timeout,omitempty" alias:"timeout_ms" minimum:"0" maximum:"3600000" jsonschema:"The most milliseconds to wait. The default with block is 30000. The command goes on."`
}

type killShellArgs struct {
	ID string `json:"shell_id" minLength:"1" alias:"bash_id,task_id,id" jsonschema:"The id that Bash returned."`
}

// Both tools are barriers. Earlier calls may change what a job prints, later ones
// may rely on its end, and a response that is dropped must not use up its output.
func (b *bash) addJobTools() error {
	return errors.Join(Add(b.set, Tool[bashOutputArgs]{
		Name:        "BashOutput",
		Description: "Returns what a background command has printed since you last looked, and whether it has ended.",
		Access: func(args bashOutputArgs) (batch.Access, error) {
			_, err := args.pattern()
			return batch.Access{Why: "it takes a background command's output"}, err
		},
		Run: b.output,
	}), Add(b.set, Tool[killShellArgs]{
		Name:        "KillShell",
		Description: "Stops a background command and all that it started, and returns its last output.",
		Access: func(killShellArgs) (batch.Access, error) {
			return batch.Access{Why: "it stops a background command"}, nil
		},
		Run: b.kill,
	}))
}

func (b *bash) startJob(owner *ledger.Ledger, command process.Command) (batch.Output, error) {
	command.Until = owner.Life // after a delegate, nobody could read or stop its jobs
	id, err := b.jobs.Start(b.runner, owner, command)
	if err != nil {
		return batch.Output{}, err
	}
	text := "Running in the background with id " + id + ". Read its output with BashOutput, and stop it with KillShell."
	if command.Timeout > 0 {
		text += fmt.Sprintf(" It is killed after its timeout of %v.", command.Timeout)
	}
	if command.Until != nil {
		text += " It ends when your task does."
	}
	return batch.Output{Text: text}, nil
}

func (b *bash) output(ctx context.Context, args bashOutputArgs, files Files) (batch.Output, error) {
	p, err := b.jobs.Find(ownerOf(files), args.ID)
	if err != nil {
		return batch.Output{}, err
	}
	filter, err := args.pattern()
	if err != nil {
		return batch.Output{}, err
	}
	if limit := args.wait(); limit > 0 {
		err := batch.Idle(ctx, func(idle context.Context) error {
			return p.Follow(idle, limit, filter, func(text string) { batch.Progress(ctx, text) })
		})
		if err != nil {
			return batch.Output{}, err // the output is kept for the next call
		}
	}
	return status(p, filter), nil
}

func (b *bash) kill(_ context.Context, args killShellArgs, files Files) (batch.Output, error) {
	p, err := b.jobs.Find(ownerOf(files), args.ID)
	if err != nil {
		return batch.Output{}, err
	}
	p.Stop()
	return status(p, nil), nil
}

// pattern returns nil if there is no filter.
func (args bashOutputArgs) pattern() (*regexp.Regexp, error) {
	const longest = 4 << 10
	switch {
	case args.Filter == "":
		return nil, nil
	case len(args.Filter) > longest:
		return nil, fmt.Errorf("the filter is longer than %d bytes", longest)
	}
	filter, err := regexp.Compile(args.Filter)
	if err != nil {
		return nil, fmt.Errorf("filter: %w", err)
	}
	return filter, nil
}

// wait returns how long to wait at most. A timeout alone asks for a wait too.
func (args bashOutputArgs) wait() time.Duration {
	timeout := time.Duration(args.Timeout) * time.Millisecond
	switch {
	case args.Block == nil:
		return timeout
	case *args.Block:
		return cmp.Or(timeout, defaultJobWait)
	}
	return 0
}

// status takes a job's new output. A job that failed is no failure of this call.
func status(p *process.Process, filter *regexp.Regexp) batch.Output {
	// The state is read first, so that "ended" is never said of half the output.
	var exit Exit
	state, printing, ended := "Still running.", p.Printing(), false
	select {
	case <-p.Done():
		exit, printing, ended = exitOf(p), p.Printing(), true
		switch {
		case exit.TimedOut:
			state = "It timed out and was killed."
		case errors.Is(p.Wait(), process.ErrStopped):
			state = "It was killed."
		case printing:
			state = fmt.Sprintf("Exit status %d. A process that it started is still running.", exit.Code)
		default:
			state = fmt.Sprintf("Exit status %d.", exit.Code)
		}
	default:
	}
	text := p.Stdout.Take(!printing)
	if filter != nil {
		text = process.Filter(text, filter)
	}
	switch {
	case text == "" && filter != nil:
		state = "No new line matches. " + state
	case text == "":
		state = "No new output. " + state
	}
	text, details := annotate(text, "["+state+"]")
	if !ended {
		return batch.Output{Text: text, Value: details}
	}
	exit.Partial, exit.Note = details.Partial, details.Note
	return batch.Output{Text: text, Value: exit}
}
