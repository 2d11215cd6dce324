// Package providertest is the suite that every provider adapter passes. It
// drives an adapter through its SDK's real client.
package providertest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// An API is one adapter and its wire format.
type API struct {
	// Folder names its recordings.
	Folder string
	// OptionalIDs means that a call may go back without an id.
	OptionalIDs bool
	// KeepsNoDeltas means that each item comes again whole.
	KeepsNoDeltas bool
	// Frames and Body render a script as a stream and as a whole response.
	Frames func(Script) []string
	Body   func(Script) string
	// Stream and Whole make one request, and pass the response to the adapter.
	Stream func(ctx context.Context, e Endpoint, b *batch.Batch, onEvent func() error) Outcome
	Whole  func(ctx context.Context, e Endpoint, b *batch.Batch) Outcome
	// Next sends the request that follows a prompt and the turns of outcomes.
	Next func(ctx context.Context, e Endpoint, outcomes ...Outcome) error
	// Resume resumes b after the turns of outcomes, which it first stores as JSON and loads again.
	Resume func(b *batch.Batch, outcomes ...Outcome) Outcome
	// Parse reads the calls and the results out of a request's body. It fails
	// if they are laid out in a way that the provider refuses.
	Parse func(request []byte) (Pairing, error)
}

// An Endpoint is where an SDK's client sends its requests.
type Endpoint struct {
	URL    string
	Client *http.Client
}

// An Outcome is an adapter's turn.
type Outcome struct {
	Results      []batch.Result
	More, Paused bool
	Err          error
	// Turn is the adapter's own.
	Turn any
}

// A Pairing is the calls that a request sends back, and their results.
type Pairing struct {
	Calls   []batch.Call
	Answers []Answer
	// Extra counts the commands, past the first, of calls that have several.
	Extra int
}

// An Answer is a result on the wire.
type Answer struct {
	ID, Text string
	Failed   bool
}

// An Ending is why a scripted response stops.
type Ending int

// The endings. They index an API's list of its own words for them.
const (
	Complete Ending = iota
	TokenLimit
	Filtered
)

// A Cut is where the token limit falls in a call.
type Cut int

// The places of a cut.
const (
	Uncut Cut = iota
	BeforeArguments
	InsideArguments
)

// A Script is a response in no particular format: some text, then calls.
type Script struct {
	Text   string
	Calls  []Call
	Ending Ending
}

// A Call has the arguments path and content, or none if Path is empty.
type Call struct {
	ID, Name      string
	Path, Content string
	Cut           Cut
}

// DeltaBytes is the size of the pieces in which a script streams.
const DeltaBytes = 16

// Arguments returns the JSON text that the model got out.
func (c Call) Arguments() string {
	if c.Path == "" || c.Cut == BeforeArguments {
		return ""
	}
	text := fmt.Sprintf(`{"path":%s,"content":%s}`, Quote(c.Path), Quote(c.Content))
	if c.Cut == InsideArguments {
		return strings.TrimSuffix(text, `"}`)
	}
	return text
}

// Pieces splits ASCII text into deltas.
func Pieces(text string) []string {
	var pieces []string
	for ; text != ""; text = text[min(DeltaBytes, len(text)):] {
		pieces = append(pieces, text[:min(DeltaBytes, len(text))])
	}
	return pieces
}

// Quote returns s as a JSON string.
func Quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(quoted)
}

// Frame formats a server-sent event, which is named if its data starts with a type.
func Frame(format string, args ...any) string {
	data := fmt.Sprintf(format, args...)
	if rest, ok := strings.CutPrefix(data, `{"type":"`); ok {
		name, _, _ := strings.Cut(rest, `"`)
		return "event: " + name + "\ndata: " + data + "\n\n"
	}
	return "data: " + data + "\n\n"
}

// Definitions has a tool with a full schema and one with none.
var Definitions = []batch.Definition{
	{Name: "Read", Description: "Reads a file.", Schema: json.RawMessage(Schema)},
	{Name: "List"},
}

// The schemas of [Definitions] as they must be sent.
const (
	Schema      = `{"type":"object","properties":{"path":{"$ref":"#/$defs/p"}},"required":["path"],"additionalProperties":false,"$defs":{"p":{"type":"string"}}}`
	EmptySchema = `{"type":"object","properties":{}}`
)

// Ignoring adapts a handler that does not look at events. It keeps nil.
func Ignoring[E any](onEvent func() error) func(E) error {
	if onEvent == nil {
		return nil
	}
	return func(E) error { return onEvent() }
}

// conversation is what the adapters' examples replay: two reads, then an answer.
var conversation = [2]Script{
	{Text: "Reading both.\n", Calls: []Call{{ID: "1", Name: "Read", Path: "go.mod"}, {ID: "2", Name: "Read", Path: "main.go"}}},
	{Text: "All is well.\n"},
}
