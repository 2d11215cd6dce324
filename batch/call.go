package batch

import (
	"bytes"
	"context"
	"encoding/json"
)

// A Call is one tool call of a model's response. Its position in the batch
// identifies it, so the ID may be empty or repeated.
type Call struct {
	ID   string          `json:"id"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

func (c Call) equal(other Call) bool {
	return c.ID == other.ID && c.Name == other.Name && bytes.Equal(c.Args, other.Args)
}

// Output is what a tool returned.
type Output struct {
	// Text is for the model.
	Text string
	// Media holds images and the like, also for the model.
	Media []Media
	// Value is the host's own result. The executor never looks at it.
	Value any
}

// Media is binary output, such as an image.
type Media struct {
	MIMEType string
	Data     []byte
}

// A Dispatcher runs one call. It must be safe for concurrent use, should return
// soon after ctx ends, and must not change the bytes of Args. Output is kept
// even when the error is not nil.
type Dispatcher func(context.Context, Call) (Output, error)

// A Definition describes a tool to a model. The executor does not use it: it is
// what tool sets hand to provider adapters.
type Definition struct {
	Name        string
	Description string
	// Schema is the JSON Schema of the arguments.
	Schema json.RawMessage
}

// A Position identifies a call within the process.
type Position struct {
	// Batch numbers the batches of all executors, from 1.
	Batch uint64
	// Index is the call's place in its batch, from 0.
	Index int
}
