package fantasybatch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// A toolSet is the tools of a step, as fantasy sees them.
type toolSet struct {
	list   []fantasy.AgentTool
	byName map[string]*proxy
}

func (r *run) wrapTools(tools []fantasy.AgentTool) *toolSet {
	set := &toolSet{list: make([]fantasy.AgentTool, len(tools)), byName: make(map[string]*proxy, len(tools))}
	for i, tool := range tools {
		p := &proxy{tool, r}
		set.list[i], set.byName[tool.Info().Name] = p, p
	}
	return set
}

func (r *run) wrapProviderTools(tools []fantasy.ExecutableProviderTool) (proxies []fantasy.ExecutableProviderTool) {
	r.provided = make(map[string]fantasy.ExecutableProviderTool, len(tools))
	for _, tool := range tools {
		r.provided[tool.GetName()] = tool
		proxies = append(proxies, fantasy.NewExecutableProviderTool(tool.Definition(), r.collect))
	}
	return proxies
}

// A proxy answers for a tool with the result from the batch.
type proxy struct {
	fantasy.AgentTool
	run *run
}

func (p *proxy) Info() fantasy.ToolInfo {
	info := p.AgentTool.Info()
	info.Parallel = false
	return info
}

func (p *proxy) Run(ctx context.Context, call fantasy.ToolCall) (fantasy.ToolResponse, error) {
	return p.run.collect(ctx, call)
}

// accepts reports whether fantasy's validation will pass input as it is. p may be nil.
func (p *proxy) accepts(input string) bool {
	var fields map[string]any // as in fantasy, which also refuses a number out of range
	if p == nil || json.Unmarshal([]byte(input), &fields) != nil {
		return false
	}
	return !slices.ContainsFunc(p.Info().Required, func(name string) bool {
		_, given := fields[name]
		return !given
	})
}

// A job is one call in the batch.
type job struct {
	call         fantasy.ToolCall
	tools        *toolSet
	provided     map[string]fantasy.ExecutableProviderTool
	stopsAtError bool // fantasy asks for no result after a tool's error
	ticket       *relay.Ticket
}

// A toolError is the error that a tool's Run returned, which ends the run.
type toolError struct{ error }

func (e toolError) Unwrap() error { return e.error }

// Run implements [relay.Job].
func (j *job) Run(ctx context.Context, call batch.Call) (batch.Output, error) {
	var run func(context.Context, fantasy.ToolCall) (fantasy.ToolResponse, error)
	if tool := j.tools.byName[call.Name]; tool != nil {
		run = tool.AgentTool.Run
	} else if tool, ok := j.provided[call.Name]; ok {
		run = tool.Run
	} else {
		return batch.Output{}, fmt.Errorf("tool not found: %s", call.Name)
	}
	response, err := run(ctx, fantasy.ToolCall{ID: call.ID, Name: call.Name, Input: string(call.Args)})
	switch {
	case err != nil:
		if j.stopsAtError {
			batch.Stop(ctx, err)
		}
		err = toolError{err}
	case response.IsError:
		err = errors.New(response.Content)
	}
	return batch.Output{Text: response.Content, Value: response}, err
}

// respond returns what to tell fantasy.
func respond(result batch.Result) (fantasy.ToolResponse, error) {
	response, ok := result.Output.Value.(fantasy.ToolResponse)
	if !ok {
		response = fantasy.NewTextResponse("")
	}
	response.Content, response.IsError = result.Text(), result.Err != nil
	if relay.Refused(result) {
		return response, nil
	}
	if !result.Status.Ran() {
		return response, result.Err
	}
	if failure, ok := errors.AsType[toolError](result.Err); ok {
		return response, failure.error
	}
	return response, nil
}
