package fantasybatch

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"charm.land/fantasy"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/relay"
)

// NewAgent is like fantasy.NewAgent, but runs the calls of each response as one
// batch under opts, which may be nil. That covers every tool that fantasy would
// run: those of WithTools, of WithProviderDefinedTools and of any PrepareStep.
// The agent may serve concurrent runs, which share Options.Limit.
//
// Options.Before sees a call after fantasy has validated and repaired it. In
// Options.After, Output.Text is the response's Content and Output.Value is the
// fantasy.ToolResponse. A response with IsError counts as a failure.
//
// NewAgent fails if model is nil, if opts is invalid, or if this version of
// fantasy keeps an agent's tools where the adapter cannot find them.
func NewAgent(model fantasy.LanguageModel, opts *batch.Options, agentOpts ...fantasy.AgentOption) (fantasy.Agent, error) {
	if model == nil {
		return nil, errors.New("fantasybatch: the model is nil")
	}
	if !reachable(agentOpts) {
		return nil, errors.New("fantasybatch: this version of fantasy is not supported: its tools would run with no hook and no lock")
	}
	exec, err := relay.NewExecutor(opts)
	if err != nil {
		return nil, err
	}
	return &agent{exec: exec, model: model, opts: slices.Clone(agentOpts)}, nil
}

type agent struct {
	exec  *batch.Executor
	model fantasy.LanguageModel
	opts  []fantasy.AgentOption
}

func (a *agent) Generate(ctx context.Context, call fantasy.AgentCall) (*fantasy.AgentResult, error) {
	r := &run{exec: a.exec, generating: true}
	defer r.endStep()
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	result, err := a.begin(r).Generate(ctx, call)
	// Fantasy stops at a tool's error, drops the step's results, and reports success.
	return result, cmp.Or(err, r.failure)
}

func (a *agent) Stream(ctx context.Context, call fantasy.AgentStreamCall) (*fantasy.AgentResult, error) {
	r := &run{exec: a.exec}
	defer r.endStep()
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	onToolCall, onStepFinish := call.OnToolCall, call.OnStepFinish
	call.OnToolCall = func(content fantasy.ToolCallContent) error {
		r.expect(content)
		return callback(onToolCall, content)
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
	return fantasy.NewAgent(r.wrapModel(a.model), thenChange(a.opts, func(s settings) {
		*s.providerTools = r.wrapProviderTools(*s.providerTools)
		r.ownTools = r.wrapTools(*s.tools)
		r.tools, *s.tools = r.ownTools, r.ownTools.list
		*s.prepareStep = r.wrapPrepareStep(*s.prepareStep)
	})...)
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
