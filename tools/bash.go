package tools

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/tools/internal/process"
	"github.com/toolbatch/toolbatch/tools/shell"
)

const defaultBashTimeout = 2 * time.Minute

type bashArgs struct {
	Command     string `json:"command" minLength:"1" alias:"cmd" jsonschema:"The command line."`
	Timeout     int    `json:"timeout,omitempty" alias:"timeout_ms" minimum:"0" maximum:"3600000" jsonschema:"Milliseconds after which the command is killed. The default is 120000, and none in the background."`
	Description string `json:"description,omitempty" jsonschema:"A few words for the user on what the command does."`
	Workdir     string `json:"workdir,omitempty" alias:"cwd,working_dir,working_directory" jsonschema:"The folder to start in. The default is the working folder."`
	Background  bool   `json:"run_in_background,omitempty" alias:"is_background" jsonschema:"Return an id at once, for BashOutput and KillShell. Use it for servers and watchers."`

	SeparateStderr bool `json:"separate_stderr,omitempty" hidden:"true"`
	NoSandbox      bool `json:"dangerouslyDisableSandbox,omitempty" hidden:"true"` // there is none to disable
}

// An Exit is the Output.Value of a Bash call whose command ran in the
// foreground, and of a BashOutput call once the command has ended. While it runs,
// that of BashOutput is a [Details].
type Exit struct {
	// Code is the exit status. As in a shell, death by signal n gives 128+n.
	Code     int  `json:"exit_code"`
	TimedOut bool `json:"timed_out"`
	// Partial means that the output was cut, or lost text that was overwritten.
	Partial bool `json:"partial,omitempty"`
	// Note holds the lines in square brackets that end the text, if there are any.
	Note string `json:"note,omitempty"`
	// Stdout and Stderr are set only if the call has "separate_stderr": true,
	// which the schema does not advertise since it loses the order of the two.
	// Output.Text then starts with the one and the other.
	Stdout string `json:"stdout,omitempty"`
	Stderr string `json:"stderr,omitempty"`
}

// A bash is the state behind Bash, BashOutput and KillShell.
type bash struct {
	set    *Set
	runner *process.Runner
	jobs   process.Jobs[ledger.Ledger]
}

func (s *Set) addBash() error {
	runner, err := process.NewRunner()
	if err != nil {
		return fmt.Errorf("tools: Bash: %w", err)
	}
	b := &bash{set: s, runner: runner}
	s.commands = runner
	return errors.Join(Add(s, Tool[bashArgs]{
		Name: "Bash",
		Description: "Runs a command in a fresh shell, with no input, terminal or editor. No folder or variable carries over to the next command. " +
			"It returns standard output and standard error together, without the middle if they are long, and the exit status if that is not 0. " +
			"Variables that hold secrets may be withheld. For files, prefer Read, Glob, Grep, Write and Edit.",
		Access: bashAccess,
		Run:    b.run,
	}), b.addJobTools())
}

func bashAccess(args bashArgs) (batch.Access, error) {
	if strings.ContainsRune(args.Command, 0) {
		return batch.Access{}, errors.New("a command cannot hold a NUL character")
	}
	// The other arguments are known to be harmless, under any of their names.
	known, err := json.Marshal(map[string]any{"command": args.Command, "run_in_background": args.Background})
	if err != nil {
		return batch.Access{}, err
	}
	access, err := shell.Tool("command")(batch.Call{Args: known})
	if access.Kind == batch.KindRead && process.LocksIndex(args.Command) {
		access.Kind, access.Why = batch.KindBarrier, "this git may lock the index"
	}
	return access, err
}

func (b *bash) run(ctx context.Context, args bashArgs, files Files) (batch.Output, error) {
	dir, err := b.folder(ctx, args.Workdir)
	if err != nil {
		return batch.Output{}, err
	}
	if err := ctx.Err(); err != nil {
		return batch.Output{}, err
	}
	command := process.Command{
		Line:    args.Command,
		Dir:     dir,
		Env:     append(process.Environment(b.set.opts.Env, b.set.opts.PassEnv, args.Command), "PWD="+dir),
		Timeout: time.Duration(args.Timeout) * time.Millisecond,
	}
	if args.Background {
		return b.startJob(ownerOf(files), command)
	}
	command.Timeout = cmp.Or(command.Timeout, defaultBashTimeout)
	command.ReadOnly, command.SeparateStderr = shell.ReadOnly(args.Command), args.SeparateStderr
	command.Watch = func(text string) { batch.Progress(ctx, text) }
	p, err := b.runner.Start(command)
	if err != nil {
		return batch.Output{}, err
	}
	select {
	case <-p.Done():
	case <-ctx.Done():
		p.Stop()
	}
	return resultOf(ctx, p, command)
}

// folder returns where a command starts. It is looked up only now, since an
// earlier call may have made it.
func (b *bash) folder(ctx context.Context, workdir string) (string, error) {
	place, err := b.set.space.Resolve(ctx, cmp.Or(workdir, "."), false)
	if err != nil {
		return "", fmt.Errorf("workdir: %w", err)
	}
	info, err := place.Root.Stat(place.Name)
	if err == nil && !info.IsDir() {
		err = errors.New("it is not a folder")
	}
	if err != nil {
		return "", fmt.Errorf("workdir: %w", fileError(cmp.Or(workdir, "."), err))
	}
	return place.Path, nil
}

// resultOf reports on a foreground command that has ended.
func resultOf(ctx context.Context, p *process.Process, command process.Command) (batch.Output, error) {
	p.Stdout.Watch(nil)
	p.Stderr.Watch(nil)
	printing, exit, err := p.Printing(), exitOf(p), p.Wait()
	text := p.Stdout.Take(true)
	if command.SeparateStderr {
		exit.Stdout, exit.Stderr = text, p.Stderr.Take(true)
		text += exit.Stderr
	}
	var note string
	switch {
	case errors.Is(err, process.ErrStopped):
		exit.TimedOut = errors.Is(context.Cause(ctx), context.DeadlineExceeded) || errors.Is(context.Cause(ctx), batch.ErrTimeout)
		err = fmt.Errorf("the command was killed: %w", cmp.Or(ctx.Err(), ErrClosed))
	case exit.TimedOut:
		err = fmt.Errorf("the command timed out after %v and was killed; timeout is in milliseconds, "+
			"and run_in_background is for commands that do not end (%w)", command.Timeout, context.DeadlineExceeded)
	case printing:
		note = "[A background process is still running. What it prints from now on is not shown; run_in_background would keep it.]"
	case err == nil && process.OnlyChangesFolder(command.Line):
		note = "[The next command starts in the working folder again. To run it elsewhere, give it workdir.]"
	case err == nil && text == "":
		note = "[No output. Exit status 0.]"
	}
	text, details := annotate(text, note)
	exit.Partial, exit.Note = details.Partial, details.Note
	return batch.Output{Text: text, Value: exit}, err
}

// annotate adds a note, which may be empty, to a command's output, and describes the result.
func annotate(output, note string) (string, Details) {
	partial, own := process.Omissions(output)
	if note != "" {
		output = process.WithNote(output, note)
	}
	return output, Details{Partial: partial, Note: strings.TrimSpace(own + "\n" + note)}
}

func exitOf(p *process.Process) Exit {
	return Exit{Code: p.ExitCode(), TimedOut: errors.Is(p.Wait(), process.ErrTimedOut)}
}
