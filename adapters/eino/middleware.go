package einobatch

import (
	"context"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

// middleware adapts each of eino's four kinds of endpoint to invoke or stream.
func (s *scheduler) middleware() compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable: func(next compose.InvokableToolEndpoint) compose.InvokableToolEndpoint {
			return wrap(s, next, func(o *compose.ToolOutput) *string { return &o.Result }, plain.invoke)
		},
		EnhancedInvokable: func(next compose.EnhancedInvokableToolEndpoint) compose.EnhancedInvokableToolEndpoint {
			return wrap(s, next, func(o *compose.EnhancedInvokableToolOutput) **schema.ToolResult { return &o.Result }, enhanced.invoke)
		},
		Streamable: func(next compose.StreamableToolEndpoint) compose.StreamableToolEndpoint {
			return wrap(s, next, func(o *compose.StreamToolOutput) **schema.StreamReader[string] { return &o.Result }, plain.stream)
		},
		EnhancedStreamable: func(next compose.EnhancedStreamableToolEndpoint) compose.EnhancedStreamableToolEndpoint {
			result := func(o *compose.EnhancedStreamableToolOutput) **schema.StreamReader[*schema.ToolResult] {
				return &o.Result
			}
			return wrap(s, next, result, enhanced.stream)
		},
	}
}

// An endpoint is one of eino's, whose output type is O.
type endpoint[O any] = func(context.Context, *compose.ToolInput) (*O, error)

// A toolFunc is the rest of an endpoint's chain, for one call.
type toolFunc[R any] = func(ctx context.Context, arguments string) (R, error)

// wrap returns an endpoint that has run call next. result locates the one field of an output.
func wrap[O, R any](s *scheduler, next endpoint[O], result func(*O) *R, run func(*job, toolFunc[R]) (R, error)) endpoint[O] {
	return func(ctx context.Context, input *compose.ToolInput) (*O, error) {
		j, err := s.claim(ctx, input)
		if err != nil {
			return nil, err
		}
		output := new(O)
		*result(output), err = run(j, func(ctx context.Context, arguments string) (none R, err error) {
			rewritten := *input
			rewritten.Arguments = arguments
			inner, err := next(ctx, &rewritten)
			if err != nil {
				return none, err
			}
			return *result(inner), nil
		})
		if err != nil {
			return nil, err
		}
		return output, nil
	}
}
