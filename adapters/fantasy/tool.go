package fantasybatch

import (
	"context"
	"errors"
	"fmt"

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

// A job is one call in the batch.
type job struct {
	call         fantasy.ToolCall
	tools        *toolSet
	provided     map[string]fantasy.ExecutableProviderTool
	stopsAtError bool // fantasy asks for no result after a tool's error
	ticket       *relay.Ticket
}

// A toolError is the error that a tool's Run returned.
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
	input := j.call.Input
	if input != string(call.Args) { // which compares without a copy
		input = string(call.Args)
	}
	response, err := run(ctx, fantasy.ToolCall{ID: call.ID, Name: call.Name, Input: input})
	switch {
	case err != nil:
		if j.stopsAtError && ctx.Err() == nil && !errors.Is(err, batch.ErrPause) {
			batch.Stop(ctx, err)
		}
		return batch.Output{Value: response}, toolError{err} // fantasy shows no content beside an error
	case response.IsError:
		err = errors.New(response.Content)
	}
	return batch.Output{Text: response.Content, Value: response}, err
}
