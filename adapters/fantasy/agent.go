package fantasybatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
// Options.Before sees a call after fantasy has validated and repaired it, or once
// it is certain to pass as it is, and may change its name and arguments. In
// Options.After, Output.Text is the response's Content and Output.Value is the
// fantasy.ToolResponse. A response with IsError counts as a failure.
//
// NewAgent fails if model is nil or opts is invalid. It also fails if this version
// of fantasy keeps an agent's tools where the adapter cannot find them, or treats
// a tool's error neither as v0.41 does nor as v0.48 does.
func NewAgent(model fantasy.LanguageModel, opts *batch.Options, agentOpts ...fantasy.AgentOption) (fantasy.Agent, error) {
	switch {
	case model == nil:
		return nil, errors.New("fantasybatch: the model is nil")
	case !reachable(agentOpts):
		return nil, fmt.Errorf("%w: its tools would run with no hook and no lock", errUnsupported)
	case !observed().known():
		return nil, fmt.Errorf("%w: there is no telling which calls it runs after a tool's error", errUnsupported)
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
	defer r.endStep(errDropped)
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	if call.RepairToolCall != nil {
		call.RepairToolCall = r.wrapRepair(call.RepairToolCall)
	}
	result, err := a.begin(r).Generate(ctx, call)
	// Where a tool's error ends the run, fantasy drops the step's results and reports success.
	return result, cmp.Or(err, r.failure, r.pause)
}

func (a *agent) Stream(ctx context.Context, call fantasy.AgentStreamCall) (*fantasy.AgentResult, error) {
	onToolCall, onStepFinish := call.OnToolCall, call.OnStepFinish
	r := &run{exec: a.exec, hostVets: onToolCall != nil}
	defer r.endStep(errDropped)
	call.PrepareStep, call.ModelProvider = r.wrapPrepareStep(call.PrepareStep), r.wrapProvider(call.ModelProvider)
	call.OnToolCall = func(content fantasy.ToolCallContent) error {
		r.expect(content)
		return callback(onToolCall, content)
	}
	call.OnStepFinish = func(result fantasy.StepResult) error {
		r.endStep(nil)
		return callback(onStepFinish, result)
	}
	result, err := a.begin(r).Stream(ctx, call)
	return result, cmp.Or(err, r.pause)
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
		if r.generating {
			*s.repair = r.wrapRepair(*s.repair)
		}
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
