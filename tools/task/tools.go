package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/schema"
)

var ownNames = []string{"Task", "TaskWait", "TaskList", "TaskStop"}

func isOwn(name string) bool { return slices.Contains(ownNames, name) }

const (
	taskDescription = `Starts an agent in the background and returns its task id at once. Get its report with TaskWait. ` +
		`Start independent tasks in one response, and give agents that change files different files. ` +
		`File and shell calls later in the same response wait until the agents that are not read-only have ended.

Kinds of agent:`
	waitDescription = `Waits for tasks and returns their reports. After a timeout it returns the status so far, and the tasks go on. ` +
		`To read a report again, give its id.`
	listDescription = `Lists the tasks that you started, and whether each is running, completed, failed or stopped.`
	stopDescription = `Stops tasks. A file change that has begun is finished first, and changes already made stay.`
)

// A tool is one of the four, with the type of its arguments erased.
type tool struct {
	batch.Definition
	declare batch.Tool
	run     func(context.Context, *member, batch.Call) (batch.Output, error)
}

// A spec describes a tool whose arguments are T.
type spec[T any] struct {
	name, description string
	kind              batch.Kind
	check             func(T) error // beyond the schema; may be nil
	run               func(*member, context.Context, T) (batch.Output, error)
}

func (s spec[T]) addTo(tools map[string]*tool) error {
	arguments, err := schema.For[T]()
	if err != nil {
		return err
	}
	tools[s.name] = &tool{
		Definition: batch.Definition{Name: s.name, Description: s.description, Schema: arguments.JSON()},
		declare: func(call batch.Call) (batch.Access, error) {
			args, err := arguments.Decode(call.Args)
			if err == nil && s.check != nil {
				err = s.check(args)
			}
			return batch.Access{Kind: s.kind}, err
		},
		run: func(ctx context.Context, m *member, call batch.Call) (batch.Output, error) {
			args, err := arguments.Decode(call.Args)
			if err != nil {
				return batch.Output{}, err
			}
			return s.run(m, ctx, args)
		},
	}
	return nil
}

func (t *Team) addTools() error {
	t.tools = make(map[string]*tool)
	if err := errors.Join(
		spec[taskArgs]{"Task", taskDescription + t.describeKinds(), batch.KindDelegate, t.checkTask, (*member).task}.addTo(t.tools),
		spec[waitArgs]{"TaskWait", waitDescription, batch.KindControl, nil, (*member).wait}.addTo(t.tools),
		spec[struct{}]{"TaskList", listDescription, batch.KindControl, nil, (*member).list}.addTo(t.tools),
		spec[stopArgs]{"TaskStop", stopDescription, batch.KindControl, nil, (*member).stop}.addTo(t.tools),
	); err != nil {
		return err
	}
	for name, tool := range t.tools {
		t.base.Tools[name] = tool.declare
	}
	return t.offerKinds(t.tools["Task"])
}

func (t *Team) describeKinds() string {
	var b strings.Builder
	for _, kind := range t.opts.Kinds {
		g := grant{all: true}.narrow(kind, t.opts.MaxDepth > 1, t.base.Tools)
		fmt.Fprintf(&b, "\n- %s (", kind.Name)
		if g.readOnly {
			b.WriteString("read-only; ")
		}
		fmt.Fprintf(&b, "tools: %s)", strings.Join(g.tools, ", "))
		if kind.Description != "" {
			fmt.Fprintf(&b, ": %s", kind.Description)
		}
	}
	return b.String()
}

// offerKinds lists the kinds in the schema, which a struct tag cannot do.
func (t *Team) offerKinds(task *tool) (err error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(task.Schema, &s); err != nil {
		return err
	}
	property := s.Properties["subagent_type"]
	for _, kind := range t.opts.Kinds {
		property.Enum = append(property.Enum, kind.Name)
	}
	task.Schema, err = json.Marshal(&s)
	return err
}

func (t *Team) checkTask(args taskArgs) error {
	if strings.TrimSpace(args.Prompt) == "" {
		return errors.New("the prompt is empty; say what the agent should do")
	}
	_, err := t.kind(args.SubagentType)
	return err
}

func (t *Team) kind(name string) (Kind, error) {
	var names []string
	for _, kind := range t.opts.Kinds {
		if kind.Name == name {
			return kind, nil
		}
		names = append(names, kind.Name)
	}
	return Kind{}, fmt.Errorf(`argument "subagent_type" must be one of %q`, names)
}
