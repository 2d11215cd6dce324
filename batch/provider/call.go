package provider

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

// A Call is one tool call as the model sent it. Its fields may be changed until
// it has started.
type Call struct {
	// ID is replaced as the call starts, if it is missing, taken or not in the dialect.
	ID, Name string
	// Namespace goes before Name, so that crm.Read is not scheduled as Read.
	Namespace string
	// Freeform means that the arguments are any text. They run as {"input": text}.
	Freeform bool

	response  *Response
	index     int
	text      []byte
	scan      jsonwalk.Scanner
	quoted    bool // text begins a JSON string, which has not ended yet
	checked   bool // text has been validated, which is done once
	object    bool // text is a valid JSON object
	ended     bool
	followed  bool // the model went on after the end
	sealed    bool
	dropped   bool
	rejection error
}

// Write appends a fragment of the arguments. Arguments that turn out to be a
// JSON string holding an object are replaced by that object.
func (c *Call) Write(fragment string) {
	c.response.Keep(len(fragment))
	c.text = append(c.text, fragment...)
	c.object = c.object && strings.Trim(fragment, jsonwalk.Space) == ""
	if c.Freeform {
		return
	}
	if !c.scan.Begun() {
		c.quoted = strings.HasPrefix(strings.TrimLeft(fragment, jsonwalk.Space), `"`)
	}
	c.scan.Write(fragment)
	if c.quoted && !c.scan.Unclosed() {
		c.quoted = false
		c.unquote()
	}
}

func (c *Call) unquote() {
	var inner string
	if json.Unmarshal(c.text, &inner) == nil && strings.HasPrefix(strings.TrimLeft(inner, jsonwalk.Space), "{") && json.Valid([]byte(inner)) {
		c.text, c.scan = []byte(inner), jsonwalk.Scanner{}
		c.scan.Write(inner)
	}
}

// End says that no more arguments will come. They may still have been cut off.
func (c *Call) End() { c.ended = true }

// Reject ends a call that has not started and must not run. Its result has err,
// and it never reaches the batch.
func (c *Call) Reject(err error) { c.rejection, c.ended, c.followed = err, true, true }

// Drop withdraws a call that has not started. It does not run and has no result.
func (c *Call) Drop() { c.dropped = true }

// Dropped reports whether the call was withdrawn, or was found to be a second
// copy of an earlier one. Such a call does not go back to the model.
func (c *Call) Dropped() bool { return c.dropped }

// Index returns the place of the call's result, once the response is finished.
// For a second copy it is that of the first.
func (c *Call) Index() int { return c.index }

// Started reports whether the call's turn has come, so that it cannot change.
func (c *Call) Started() bool { return c.sealed }

// Blank reports whether nothing but white space has been written.
func (c *Call) Blank() bool { return len(c.text) == 0 || !c.Freeform && !c.scan.Begun() }

// Closed reports whether the bracket that began the arguments has been matched.
func (c *Call) Closed() bool { return c.scan.Closed() }

// Holds reports whether text is all that has been written.
func (c *Call) Holds(text string) bool { return string(c.text) == text }

// Replay returns the arguments to send back in the assistant's turn. APIs refuse
// a history with broken JSON, so that becomes {}. It never runs.
func (c *Call) Replay() string {
	switch {
	case c.Freeform:
		return string(c.text)
	case c.wellFormed():
		return wellEncoded(string(c.text))
	}
	return "{}"
}

// ReplayName returns the name to send back. A model can make up one that its own
// API refuses in a history, and that one goes through [FitName].
func (c *Call) ReplayName() string {
	if allows(c.response.dialect.Name, c.Name) {
		return c.Name
	}
	return FitName(c.Name)
}

func (c *Call) wellFormed() bool {
	if c.scan.Closed() && !c.checked {
		c.checked = true
		c.object = json.Valid(c.text) && bytes.TrimSpace(c.text)[0] == '{'
	}
	return c.object
}

// certain reports whether the call is complete however the response ends. A
// closed object speaks for itself, but a call that was cut before its first
// byte looks like one without arguments, and cut text like shorter text.
func (c *Call) certain() bool {
	return c.ended && c.Name != "" && (c.wellFormed() || c.followed && !c.scan.Unclosed())
}

// forBatch returns the call as the executor takes it.
func (c *Call) forBatch() batch.Call {
	call := batch.Call{ID: c.ID, Name: c.Name, Args: c.text}
	if c.Namespace != "" {
		call.Name = c.Namespace + "." + c.Name
	}
	switch {
	case c.Freeform:
		call.Args = []byte(`{"input":` + quote(string(c.text)) + "}")
	case c.Blank() || string(bytes.TrimSpace(c.text)) == "null":
		call.Args = []byte("{}")
	}
	return call
}

// same compares names and arguments. A gateway may encode its second copy anew.
func (c *Call) same(other *Call) bool {
	decode := func(args []byte) (value any) {
		decoder := json.NewDecoder(bytes.NewReader(args))
		decoder.UseNumber()
		_ = decoder.Decode(&value) // it is well formed
		return value
	}
	a, b := c.forBatch(), other.forBatch()
	return a.Name == b.Name && (bytes.Equal(a.Args, b.Args) ||
		c.wellFormed() && other.wellFormed() && reflect.DeepEqual(decode(a.Args), decode(b.Args)))
}

// Unclosed reports whether text begins a JSON object and stops before its end.
func Unclosed(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return false
	}
	var s jsonwalk.Scanner
	s.Write(text)
	return s.Unclosed()
}
