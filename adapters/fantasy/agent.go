package fantasybatch

import (
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/relay"
)

// NewAgent is like fantasy.NewAgent with fantasy.WithTools(tools...), but runs
// the calls of each response as one batch under opts, which may be nil. It fails
// only if model is nil or opts is invalid. The agent may serve concurrent runs,
// which share Options.Limit.
//
// The tools and the model that a call's PrepareStep returns are scheduled too.
// Tools that come from agentOpts are out of the adapter's reach: those of
// WithTools, WithProviderDefinedTools and WithPrepareStep. Fantasy runs them
// itself, after the earlier calls, with no hook and no lock.
//
// Options.Before sees a call after fantasy has validated and repaired it. In
// Options.After, Output.Text is the response's Content and Output.Value is the
// fantasy.ToolResponse. A response with IsError counts as a failure.
func NewAgent(model fantasy.LanguageModel, tools []fantasy.AgentTool, opts *batch.Options, agentOpts ...fantasy.AgentOption) (fantasy.Agent, error) {
	if model == nil {
		return nil, errors.New("fantasybatch: the model is nil")
	}
	exec, err := relay.NewExecutor(opts)
	if err != nil {
		return nil, err
	}
	return &agent{exec: exec, model: model, tools: slices.Clone(tools), opts: slices.Clone(agentOpts)}, nil
}

type agent struct {
	exec  *batch.Executor
	model fantasy.LanguageModel
	tools []fantasy.AgentTool
	opts  []fantasy.AgentOption
}

func (a *agent) Generate(ctx context.Context, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	r := &run{exec: a.exec, generating: true}
	defer r.endStep()
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	return a.begin(r).Generate(ctx, call)
}

func (a *agent) Stream(ctx context.Context, call fantasy.AgentStreamCall) (*fantasy.AgentResult, error) {
	r := &run{exec: a.exec}
	defer r.endStep()
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	onToolCall, onStreamFinish, onStepFinish := call.OnToolCall, call.OnStreamFinish, call.OnStepFinish
	call.OnToolCall = func(content fantasy.ToolCallContent) error {
		r.expect(content)
		return callback(onToolCall, content)
	}
	call.OnStreamFinish = func(usage fantasy.Usage, reason fantasy.FinishReason, metadata fantasy.ProviderMetadata) error {
		r.finishedFor(reason)
		if onStreamFinish == nil {
			return nil
		}
		return onStreamFinish(usage, reason, metadata)
	}
	call.OnStepFinish = func(result fantasy.StepResult) error {
		r.endStep()
		return callback(onStepFinish, result)
	}
	return a.begin(r).Stream(ctx, call)
}

func callback[T any](f func(T) error, value T) error {
	if f == nil {
		return nil
	}
	return f(value)
}

// begin returns an agent for r alone, so that concurrent runs share no step.
func (a *agent) begin(r *run) fantasy.Agent {
	a.exec.NewPrompt()
	r.tools = r.wrapTools(a.tools)
	r.ownTools = r.tools
	return fantasy.NewAgent(r.wrapModel(a.model), append(slices.Clip(a.opts), fantasy.WithTools(r.tools.list...))...)
}

// wrapPrepareStep leaves nil alone, since any function would displace the agent's own.
func (r *run) wrapPrepareStep(host fantasy.PrepareStepFunction) fantasy.PrepareStepFunction {
	if host == nil {
		return nil
	}
	return func(ctx context.Context, options fantasy.PrepareStepFunctionOptions) (context.Context, fantasy.PrepareStepResult, error) {
		if m, ok := options.Model.(*model); ok {
			options.Model = m.LanguageModel
		}
		ctx, prepared, err := host(ctx, options)
		prepared.Model = r.wrapModel(prepared.Model)
		r.tools = r.ownTools
		if prepared.Tools != nil {
			r.tools = r.wrapTools(prepared.Tools)
			prepared.Tools = r.tools.list
		}
		return ctx, prepared, err
	}
}

func (r *run) wrapProvider(host func() fantasy.LanguageModel) func() fantasy.LanguageModel {
	if host == nil {
		return nil
	}
	return func() fantasy.LanguageModel { return r.wrapModel(host()) }
}

// A model marks where each attempt at a step begins, which no callback does, and
// shows the calls of a Generate.
type model struct {
	fantasy.LanguageModel
	run *run
}

func (r *run) wrapModel(m fantasy.LanguageModel) fantasy.LanguageModel {
	if m == nil {
		return nil
	}
	return &model{m, r}
}

func (m *model) Stream(ctx context.Context, call fantasy.Call) (fantasy.StreamResponse, error) {
	m.run.beginStep()
	return m.LanguageModel.Stream(ctx, call)
}

func (m *model) Generate(ctx context.Context, call fantasy.Call) (*fantasy.Response, error) {
	m.run.beginStep()
	response, err := m.LanguageModel.Generate(ctx, call)
	if err != nil || response == nil {
		return response, err
	}
	for _, content := range response.Content.ToolCalls() {
		m.run.expectUnchecked(content)
	}
	m.run.finishedFor(response.FinishReason)
	return response, nil
}
