package task

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/typed"
)

var ownNames = []string{"Task", "TaskWait", "TaskList", "TaskStop"}

// usualKind is the name under which clients offer their default delegate.
const usualKind = "general-purpose"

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

// A tool is one of the four. It runs for the member that calls it.
type tool = typed.Tool[*member]

// newTool returns a tool whose calls are all of one kind. check goes beyond the schema, and may be nil.
func newTool[T any](name, description string, kind batch.Kind, check func(T) error,
	run func(*member, context.Context, T) (batch.Output, error),
) (*tool, error) {
	return typed.New(typed.Spec[T, *member]{
		Name: name, Description: description,
		Access: func(_ batch.Call, args T) (batch.Access, error) {
			// The executor's timeout is not for these: TaskWait has its own, and the others end by themselves.
			access := batch.Access{Kind: kind, Background: kind == batch.KindDelegate, Timeout: -1}
			if check == nil {
				return access, nil
			}
			return access, check(args)
		},
		Run: func(ctx context.Context, args T, m *member) (batch.Output, error) { return run(m, ctx, args) },
	})
}

func (t *Team) addTools() error {
	t.tools = make(map[string]*tool)
	add := func(made *tool, err error) error {
		if err == nil {
			t.tools[made.Name], t.base.Tools[made.Name] = made, made.Declare
		}
		return err
	}
	if err := errors.Join(
		add(newTool("Task", taskDescription+t.describeKinds(), batch.KindDelegate, t.checkTask, (*member).task)),
		add(newTool("TaskWait", waitDescription, batch.KindControl, nil, (*member).wait)),
		add(newTool("TaskList", listDescription, batch.KindControl, nil, (*member).list)),
		add(newTool("TaskStop", stopDescription, batch.KindControl, nil, (*member).stop)),
	); err != nil {
		return err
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
	usual, _ := t.kind("") // there is always one
	fmt.Fprintf(&b, "\nThe default is %s.", usual.Name)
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
		if kind.Name == cmp.Or(name, usualKind) {
			return kind, nil
		}
		names = append(names, kind.Name)
	}
	if name == "" {
		return t.opts.Kinds[0], nil
	}
	return Kind{}, fmt.Errorf(`argument "subagent_type" must be one of %q`, names)
}
