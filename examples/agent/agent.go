package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"

	anthropicbatch "github.com/toolbatch/toolbatch/adapters/anthropic"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/preflight"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/task"
)

const (
	system = "You are a coding agent. Ask for independent tool calls together, in one response."
	// maxSteps bounds the requests for one prompt.
	maxSteps = 100
)

type agent struct {
	messages *anthropic.MessageService
	model    string
	console  *console
	set      *tools.Set
	team     *task.Team
	main     conversation
}

// A conversation is the main agent's or a delegate's.
type conversation struct {
	exec    *batch.Executor
	tools   []batch.Definition
	rules   *preflight.Transcript
	onText  func(string)
	request anthropic.MessageNewParams // the next one, with the history
}

func newAgent(messages *anthropic.MessageService, model, root string, console *console) (*agent, error) {
	set, err := tools.Open(root, &tools.Options{Bash: true})
	if err != nil {
		return nil, err
	}
	a := &agent{messages: messages, model: model, console: console, set: set}
	rules := new(preflight.Transcript)
	opts := set.Options()
	opts.Sink, opts.Before, opts.OnEvent = rules, a.permit, a.report
	a.team, err = task.New(set.Dispatch, opts, task.Options{
		Kinds: []task.Kind{{Name: "explore", Description: "Searches and reads, and reports what it found.", Tools: []string{"Read", "Glob", "Grep"}}},
		Run:   a.delegate,
	})
	if err != nil {
		return nil, errors.Join(err, set.Close())
	}
	a.main = conversation{exec: a.team.Executor(), tools: append(set.Definitions(), a.team.Definitions()...), rules: rules, onText: console.print}
	return a, nil
}

func (a *agent) close() {
	a.team.Close()
	a.set.Close()
}

func (a *agent) answer(ctx context.Context, prompt string) error {
	a.main.exec.NewPrompt()
	_, err := a.converse(ctx, &a.main, prompt)
	return err
}

func (a *agent) delegate(ctx context.Context, d *task.Agent) (string, error) {
	offered := slices.DeleteFunc(a.set.Definitions(), func(def batch.Definition) bool { return !slices.Contains(d.Tools, def.Name) })
	return a.converse(ctx, &conversation{exec: d.Executor, tools: offered, rules: d.Transcript, onText: func(string) {}}, d.Prompt)
}

// converse sends prompt and runs tools until the model is done. It returns the last response's text.
func (a *agent) converse(ctx context.Context, c *conversation, prompt string) (string, error) {
	offered, err := anthropicbatch.Tools(c.tools)
	if err != nil {
		return "", err
	}
	c.request.Model, c.request.MaxTokens, c.request.Tools = a.model, 16_000, offered
	c.request.System = []anthropic.TextBlockParam{{Text: system}}
	a.loadRootRules(ctx, c.rules)
	c.tell(prompt)
	for range maxSteps {
		for _, entry := range c.rules.Take() {
			c.tell(entry.String())
		}
		stream := a.messages.NewStreaming(ctx, c.request)
		var text strings.Builder
		turn, err := anthropicbatch.Stream(c.exec.Begin(ctx), stream, func(event anthropic.MessageStreamEventUnion) error {
			text.WriteString(event.Delta.Text)
			c.onText(event.Delta.Text)
			return nil
		})
		// After an error or Ctrl-C too, each call in the turn has its result.
		turn.AppendTo(&c.request)
		// A call that the token limit cut off has a result that says so.
		if !turn.More || err != nil && !errors.Is(err, anthropicbatch.ErrTruncated) {
			return text.String(), err
		}
	}
	return "", fmt.Errorf("stopped after %d requests", maxSteps)
}

// tell appends the user's text. The API joins it to the results before it.
func (c *conversation) tell(text string) {
	c.request.Messages = append(c.request.Messages, anthropic.NewUserMessage(anthropic.NewTextBlock(text)))
}

// loadRootRules gives the model the root's instructions before its first call.
// The executor adds those of each folder that a call then reaches.
func (a *agent) loadRootRules(ctx context.Context, rules *preflight.Transcript) {
	opts := a.set.Options()
	instructions, err := opts.Instructions.Load(ctx, preflight.Path{Name: opts.Root})
	if instructions == nil {
		return // ctx has ended
	}
	if err != nil {
		a.console.line("[warning] " + err.Error())
	}
	rules.Update(instructions)
}

// permit asks about every write and every command. That a command only reads
// lets it start early, but does not make it harmless: Bash can read any file.
func (a *agent) permit(ctx context.Context, call *batch.Call) error {
	bound, _ := batch.Bound(ctx, *call)
	if call.Name != "Bash" && bound.Kind != batch.KindWrite {
		return nil
	}
	question := "Allow " + call.Name + " " + oneLine(string(call.Args))
	for _, path := range bound.Writes {
		question += fmt.Sprintf("\n  to change %q", path) // where its links lead
	}
	reply, err := a.console.ask(ctx, question+"? [y/N] ")
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err == nil && (strings.EqualFold(reply, "y") || strings.EqualFold(reply, "yes")) {
		return nil
	}
	batch.Stop(ctx, errors.New("the user refused an earlier call"))
	return errors.New("the user did not allow this call")
}

func (a *agent) report(event batch.Event) {
	who := "  "
	if d := task.AgentOf(event.Context); d != nil {
		who += d.ID + ": "
	}
	switch event.Type {
	case batch.EventWarning:
		a.console.line("[warning] " + event.Err.Error())
	case batch.EventProgress:
		a.console.live(who+"| ", event.Text)
	case batch.EventFinished:
		summary := fmt.Sprintf("%s%.30s %.70s: %s", who, event.Call.Name, event.Call.Args, event.Result.Status)
		if event.Result.Err != nil {
			summary += fmt.Sprintf(" (%.100s)", event.Result.Err)
		}
		a.console.line(oneLine(summary))
	}
}
