package einobatch

import (
	"context"
	"reflect"
	"strings"
	"sync/atomic"

	"github.com/cloudwego/eino/compose"

	"github.com/toolbatch/toolbatch/batch"
)

// A callContext is a context with the values that eino keeps in another: a call's
// id, address, interrupt state and callbacks. The adapter's middleware is the
// outermost, so no other values differ between calls.
type callContext struct {
	context.Context
	eino context.Context
}

func (c callContext) Value(key any) any {
	switch key.(type) {
	case responseKey, graphRunKey, previewKey, runKey:
		return nil // a node inside the tool has its own, and may outlive this run
	}
	if t := reflect.TypeOf(key); t != nil && strings.HasPrefix(t.PkgPath(), "github.com/cloudwego/eino/") {
		return c.eino.Value(key)
	}
	return c.Context.Value(key)
}

// A nodeContext is the context of a node that has yet to start, and ends with its graph's.
// Once the node has started, the values are its own, with what its callbacks added.
type nodeContext struct {
	context.Context
	standIn context.Context
	started atomic.Pointer[context.Context]
}

func (c *nodeContext) Value(key any) any {
	if node := c.started.Load(); node != nil {
		return (*node).Value(key)
	}
	return c.standIn.Value(key)
}

// A stateGate makes an early read that asks for the graph's state wait until the node
// has started. Before that, the state lacks the response, eino would overwrite what
// react.SetReturnDirectly sets, and a change would outlast a response that is dropped.
type stateGate struct {
	context.Context
	early *earlyResponse
}

func (g stateGate) Value(key any) any {
	if key != stateKey || g.early.ctx.started.Load() != nil {
		return g.Context.Value(key)
	}
	_ = batch.Idle(g.Context, func(ctx context.Context) error { // on an error the node has not started
		select {
		case <-g.early.taken:
		case <-ctx.Done():
		}
		return nil
	})
	if g.early.ctx.started.Load() == nil {
		return nil
	}
	return g.Context.Value(key)
}

// stateKey is the one key that compose.ProcessState looks up.
var stateKey = func() any {
	spy := &keySpy{Context: context.Background()}
	_ = compose.ProcessState(spy, func(context.Context, struct{}) error { return nil }) // it finds no state
	return spy.key
}()

type keySpy struct {
	context.Context
	key any
}

func (s *keySpy) Value(key any) any {
	s.key = key
	return nil
}
