// Package typed makes a tool of a function whose arguments are a struct. It
// derives the schema, checks and decodes each call, and declares what it touches.
package typed

import (
	"context"
	"fmt"
	"hash/maphash"
	"sync/atomic"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/schema"
)

// A Spec describes a tool whose arguments are T, and whose caller supplies an E to each run.
type Spec[T, E any] struct {
	Name, Description string
	// Access says what a call touches, or why it is rejected.
	Access func(call batch.Call, args T) (batch.Access, error)
	Run    func(ctx context.Context, args T, env E) (batch.Output, error)
}

// A Tool is a Spec with the type of its arguments erased.
type Tool[E any] struct {
	batch.Definition
	decode func(batch.Call) (Job[E], error)
}

// A Job is one call whose arguments are valid. Run may change them, so it must be called only once.
type Job[E any] struct {
	Access batch.Access
	Run    func(ctx context.Context, env E) (batch.Output, error)
}

// New fails if T has no schema.
func New[T, E any](spec Spec[T, E]) (*Tool[E], error) {
	arguments, err := schema.For[T]()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", spec.Name, err)
	}
	decode := func(call batch.Call) (Job[E], error) {
		args, err := arguments.Decode(call.Args)
		if err != nil {
			return Job[E]{}, err
		}
		access, err := spec.Access(call, args)
		if err != nil {
			return Job[E]{}, err
		}
		return Job[E]{access, func(ctx context.Context, env E) (batch.Output, error) { return spec.Run(ctx, args, env) }}, nil
	}
	return &Tool[E]{batch.Definition{Name: spec.Name, Description: spec.Description, Schema: arguments.JSON()}, decode}, nil
}

// A parcel carries a job from the declaration of a call to its dispatch, since
// decoding is most of what a large Write costs.
type parcel[E any] struct {
	tool *Tool[E]
	sum  uint64 // of the arguments, which middleware may change in place
	job  atomic.Pointer[Job[E]]
}

var seed = maphash.MakeSeed()

// Declare is the tool's [batch.Tool]. It uses Access.Value unless the Spec does.
func (t *Tool[E]) Declare(call batch.Call) (batch.Access, error) {
	job, err := t.decode(call)
	access := job.Access
	if err == nil && access.Value == nil {
		p := &parcel[E]{tool: t, sum: maphash.Bytes(seed, call.Args)}
		p.job.Store(&job)
		access.Value = p
	}
	return access, err
}

// Job returns the job of a call that is being dispatched with ctx. The one that
// Declare made is handed out once, so a retry gets arguments of its own.
func (t *Tool[E]) Job(ctx context.Context, call batch.Call) (Job[E], error) {
	bound, _ := batch.Bound(ctx, call)
	if p, ok := bound.Value.(*parcel[E]); ok && p.tool == t && p.sum == maphash.Bytes(seed, call.Args) {
		if job := p.job.Swap(nil); job != nil {
			return *job, nil
		}
	}
	return t.decode(call)
}
