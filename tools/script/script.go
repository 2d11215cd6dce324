package script

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	toolName  = "Script"
	minMemory = 1 << 20
	schema    = `{"type":"object","properties":{"code":{"type":"string","description":"The body of an async JavaScript function."}},` +
		`"required":["code"],"additionalProperties":false}`
)

// Options are the limits of one script. Nil and the zero value give the defaults. A script
// that passes a limit ends with an error that names it, and cannot catch that.
type Options struct {
	// MaxMemory is the size of the script's heap, where a large value may take twice its
	// size. The calls and results that are kept for it may take as much again; past that,
	// its calls are canceled. The default is 128 MiB, and the least is 1 MiB.
	MaxMemory int
	// MaxTime is how long the script may compute. Waiting for calls does not count. The default is 5 s.
	MaxTime time.Duration
	// MaxCalls is how many calls it may make. The default is 10,000.
	MaxCalls int
	// MaxArgBytes is the size of the arguments of all its calls. The default is 32 MiB.
	MaxArgBytes int
	// MaxOutputBytes is the size of what it logs and returns. The default is 1 MiB. The
	// executor's budget decides how much of that the model gets.
	MaxOutputBytes int
}

// A Tool runs scripts. It keeps nothing between them, and is safe for concurrent use.
type Tool struct {
	opts        Options
	offered     []string // sorted
	description string
}

// New returns a tool whose scripts can call the offered tools, and no others. The
// dispatcher of the executor that runs a script must serve them. opts may be nil.
//
// New fails on an invalid limit or schema, and on a name that is empty, repeated, or "Script".
func New(offered []batch.Definition, opts *Options) (*Tool, error) {
	o := *cmp.Or(opts, &Options{})
	t := &Tool{offered: []string{}, opts: Options{
		MaxMemory:      cmp.Or(o.MaxMemory, 128<<20),
		MaxTime:        cmp.Or(o.MaxTime, 5*time.Second),
		MaxCalls:       cmp.Or(o.MaxCalls, 10_000),
		MaxArgBytes:    cmp.Or(o.MaxArgBytes, 32<<20),
		MaxOutputBytes: cmp.Or(o.MaxOutputBytes, 1<<20),
	}}
	if o.MaxTime < 0 || min(o.MaxCalls, o.MaxArgBytes, o.MaxOutputBytes) < 0 {
		return nil, errors.New("script: a limit is negative")
	}
	if t.opts.MaxMemory < minMemory {
		return nil, fmt.Errorf("script: MaxMemory is %d bytes, and the least is %d", o.MaxMemory, minMemory)
	}
	description := []string{instructions}
	for _, d := range offered {
		place, repeated := slices.BinarySearch(t.offered, d.Name)
		switch {
		case d.Name == "" || d.Name == toolName:
			return nil, fmt.Errorf("script: a tool named %q cannot be offered", d.Name)
		case repeated:
			return nil, fmt.Errorf("script: the tool %q is offered twice", d.Name)
		}
		line, err := signature(d)
		if err != nil {
			return nil, fmt.Errorf("script: the schema of %q: %w", d.Name, err)
		}
		t.offered, description = slices.Insert(t.offered, place, d.Name), append(description, line)
	}
	t.description = strings.Join(description, "\n")
	return t, nil
}

// Definition describes the tool "Script", whose one argument is "code". It shows the
// signature of each offered tool, and the first sentence of its description.
func (t *Tool) Definition() batch.Definition {
	return batch.Definition{Name: toolName, Description: t.description, Schema: json.RawMessage(schema)}
}

// Dispatch runs a script, and its calls on the executor that passed ctx and call. It
// returns when all of them have finished, even if the script threw an error. It fails if
// the script does, and not merely because a call did.
func (t *Tool) Dispatch(ctx context.Context, call batch.Call) (batch.Output, error) {
	code, found, err := batch.StringArg(call.Args, "code")
	switch {
	case err != nil:
		return batch.Output{}, err
	case !found || strings.TrimSpace(code) == "":
		return batch.Output{}, errors.New(`"code" is missing or empty`)
	case batch.ExecutorOf(ctx) == nil:
		return batch.Output{}, errors.New("script: Dispatch needs the context that a batch.Executor gives its dispatcher")
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r, err := t.begin(ctx, cancel, call)
	if err != nil {
		return batch.Output{}, err
	}
	return r.finish(r.evaluate(code))
}
