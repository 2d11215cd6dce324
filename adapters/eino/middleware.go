package einobatch

import (
	"context"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/toolbatch/toolbatch/batch"
)

// middleware adapts each of eino's four kinds of endpoint to invoked or streamed.
func (s *scheduler) middleware() compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return wrap(s, next, func(o *compose.ToolOutput) *string { return &o.Result }, invoked[string]{plain})
		},
		EnhancedInvokable: func(next compose.EnhancedInvokableToolEndpoint) compose.EnhancedInvokableToolEndpoint {
			result := func(o *compose.EnhancedInvokableToolOutput) **schema.ToolResult { return &o.Result }
			return wrap(s, next, result, invoked[*schema.ToolResult]{enhanced})
		},
		Streamable: func(next compose.StreamableToolEndpoint) compose.StreamableToolEndpoint {
			return wrap(s, next, func(o *compose.StreamToolOutput) **schema.StreamReader[string] { return &o.Result }, streamed[string]{plain})
		},
		EnhancedStreamable: func(next compose.EnhancedStreamableToolEndpoint) compose.EnhancedStreamableToolEndpoint {
			result := func(o *compose.EnhancedStreamableToolOutput) **schema.StreamReader[*schema.ToolResult] {
				return &o.Result
			}
			return wrap(s, next, result, streamed[*schema.ToolResult]{enhanced})
		},
	}
}

// An endpoint is one of eino's, whose output type is O.
type endpoint[O any] = func(context.Context, *compose.ToolInput) (*O, error)

// A toolFunc is the rest of an endpoint's chain, for one call.
type toolFunc[R any] = func(ctx context.Context, arguments string) (R, error)

// A toolKind carries a tool's result, of type R, to the executor and back.
type toolKind[R any] interface {
	// Output takes what the tool returned for j.
	Output(ctx context.Context, j *job, result R) (batch.Output, error)
	// Answer waits until there is something to give eino for j.
	Answer(r *response, j *job) (R, error)
	// Whole returns a finished call's result.
	Whole(batch.Result) R
}

// wrap returns an endpoint that has the executor call next. result locates the one field of an output.
func wrap[O, R any](s *scheduler, next endpoint[O], result func(*O) *R, kind toolKind[R]) endpoint[O] {
	return func(ctx context.Context, input *compose.ToolInput) (*O, error) {
		tool := func(ctx context.Context, arguments string) (none R, err error) {
			rewritten := *input
			rewritten.Arguments = arguments
			inner, err := next(ctx, &rewritten)
			if err != nil {
				return none, err
			}
			return *result(inner), nil
		}
		if j := previewOf(ctx); j != nil {
			bind(j, addressesOf(ctx, j.position, false), input.Arguments, tool, kind)
			return nil, errPreviewed
		}
		r, err := responseOf(ctx)
		if err != nil {
			return nil, err
		}
		key, arguments := r.keyOf(input.CallID, input.Arguments)
		output := new(O)
		*result(output), err = serve(ctx, s, r, key, arguments, tool, kind)
		if err != nil {
			return nil, err
		}
		return output, nil
	}
}

// serve answers eino's request for one call.
func serve[R any](ctx context.Context, s *scheduler, r *response, key callKey, arguments string, tool toolFunc[R], kind toolKind[R]) (none R, err error) {
	j, err := r.claim(s, key)
	if err != nil {
		return none, err
	}
	if _, whole := any(kind).(invoked[R]); !whole {
		r.streams.Store(true)
	}
	if j.restored != nil {
		return kind.Whole(*j.restored), nil
	}
	bind(j, addressesOf(ctx, j.position, j.early == nil && !r.repeated[j.id]), arguments, tool, kind)
	if err := r.submit(); err != nil {
		return none, err
	}
	return kind.Answer(r, j)
}

func bind[R any](j *job, at addresses, arguments string, tool toolFunc[R], kind toolKind[R]) {
	j.bind(binding{at, arguments, func(ctx context.Context, arguments string) (batch.Output, error) {
		result, err := tool(ctx, arguments)
		if err != nil {
			return batch.Output{}, err
		}
		return kind.Output(ctx, j, result)
	}})
}

// invoked is the kind of tool that returns its whole result.
type invoked[T any] struct{ format[T] }

func (k invoked[T]) Output(_ context.Context, _ *job, result T) (batch.Output, error) {
	return k.toOutput(result), nil
}

func (k invoked[T]) Answer(r *response, j *job) (none T, err error) {
	result, err := r.outcome(j)
	if err != nil {
		return none, err
	}
	return k.Whole(result), nil
}

func (k invoked[T]) Whole(result batch.Result) T { return k.toResult(k.fit(result)) }
