package einobatch

import (
	"context"
	"reflect"
	"sync/atomic"

	"github.com/cloudwego/eino/adk"
	"github.com/cloudwego/eino/components"
	"github.com/cloudwego/eino/components/model"
	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"
)

// A watcher is what one of the adapter's agents needs to start reads early.
type watcher struct {
	scheduler *scheduler
	// node is a copy of the agent's, which eino does not give out. It is nil if
	// the agent's config leaves it open which calls are going to run.
	node    *compose.ToolsNode
	nodeKey string // of the agent's node, in its graph
	routed  bool   // every response with a call goes to that node
	// ownDeadline is set once the node has had a context that ends apart from the graph's.
	// Later reads would only be started twice.
	ownDeadline atomic.Bool
}

// Under runKey, the context of a run that may start reads early has the options for its node.
type runKey struct{ agent *watcher }

func (w *watcher) allow(ctx context.Context, options []compose.ToolsNodeOption) context.Context {
	if w.node == nil {
		return ctx
	}
	return context.WithValue(ctx, runKey{w}, options)
}

// watch begins a response, given the model's context. It returns nil if nothing may start early.
func (w *watcher) watch(ctx context.Context) *earlyResponse {
	options, allowed := ctx.Value(runKey{w}).([]compose.ToolsNodeOption)
	graph := graphRunOf(ctx)
	if !allowed || graph == nil || w.ownDeadline.Load() {
		return nil
	}
	// The model's context has what the graph's callbacks added, but the model's address.
	node := compose.AppendAddressSegment(callContext{ctx, graph.ctx}, compose.AddressSegmentNode, w.nodeKey)
	e := &earlyResponse{
		agent: w, graph: graph, ctx: &nodeContext{Context: graph.ctx, standIn: node},
		options: options, routed: w.routed, taken: make(chan struct{}),
	}
	graph.early.Swap(e).drop()
	// An interrupt that came before the swap has not seen e, and nothing else would drop it.
	if graph.isInterrupted() {
		return nil
	}
	return e
}

// A watchedModel shows the adapter each chunk as the agent reads it.
type watchedModel[M adk.MessageType] struct {
	model.BaseModel[M]
	agent *watcher
}

func (m watchedModel[M]) Stream(ctx context.Context, input []M, opts ...model.Option) (*schema.StreamReader[M], error) {
	reader, err := m.BaseModel.Stream(ctx, input, opts...)
	if err != nil {
		return nil, err
	}
	e := m.agent.watch(ctx)
	if e == nil {
		return reader, nil
	}
	see := func(chunk M) (M, error) {
		e.see(messageOf(chunk))
		return chunk, nil
	}
	return schema.StreamReaderWithConvert(reader, see, schema.WithErrWrapper(func(err error) error {
		e.drop()
		return err
	})), nil
}

// IsCallbacksEnabled and GetType make the model look to callbacks as it does unwrapped.
func (m watchedModel[M]) IsCallbacksEnabled() bool { return components.IsCallbacksEnabled(m.BaseModel) }

func (m watchedModel[M]) GetType() string {
	if name, ok := components.GetType(m.BaseModel); ok {
		return name
	}
	t := reflect.TypeOf(m.BaseModel)
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t.Name()
}
