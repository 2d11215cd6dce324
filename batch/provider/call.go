package provider

import (
	"bytes"
	"encoding/json"
	"strings"
)

// A Call is one tool call as the model sent it.
type Call struct {
	// ID is replaced, if it is missing or repeated, before the call starts.
	ID, Name string
	// Namespace goes before Name, so that crm.Read is not scheduled as Read.
	Namespace string
	// OptionalID lets a missing ID stay missing.
	OptionalID bool
	// Freeform means that the arguments are any text. They run as {"input": text}.
	Freeform bool

	response *Response
	index    int
	text     []byte
	scan     scanner
	checked  bool // text has been validated, which is done once
	object   bool // text is a valid JSON object
	ended    bool
	followed bool // the model went on after the end
	sealed   bool
}

// Write appends a fragment of the arguments.
func (c *Call) Write(fragment string) {
	c.response.Keep(len(fragment))
	c.text = append(c.text, fragment...)
	c.object = c.object && strings.Trim(fragment, " \t\r\n") == ""
	if !c.Freeform {
		c.scan.write(fragment)
	}
}

// End says that no more arguments will come. They may still have been cut off.
func (c *Call) End() { c.ended = true }

// Index returns the call's place in source order, which is its result's too.
func (c *Call) Index() int { return c.index }

// Started reports whether the call has gone to the batch, and so cannot change.
func (c *Call) Started() bool { return c.sealed }

// Blank reports whether nothing but white space has been written.
func (c *Call) Blank() bool { return len(c.text) == 0 || !c.Freeform && !c.scan.begun }

// Closed reports whether the bracket that began the arguments has been matched.
func (c *Call) Closed() bool { return c.scan.closed }

// Replay returns the arguments to send back in the assistant's turn. APIs refuse
// a history with broken JSON, so that becomes {}. It never runs.
func (c *Call) Replay() string {
	if c.Freeform || c.wellFormed() {
		return string(c.text)
	}
	return "{}"
}

func (c *Call) wellFormed() bool {
	if c.scan.closed && !c.checked {
		c.checked = true
		c.object = json.Valid(c.text) && bytes.TrimSpace(c.text)[0] == '{'
	}
	return c.object
}

// certain reports whether the call is complete however the response ends. A
// closed object speaks for itself, but a call that was cut before its first
// byte looks like one without arguments, and cut text like shorter text.
func (c *Call) certain() bool {
	return c.ended && c.Name != "" && (c.wellFormed() || c.followed && !c.scan.unclosed())
}

func (c *Call) arguments() json.RawMessage {
	switch {
	case c.Freeform:
		args, _ := Marshal(map[string]string{"input": string(c.text)}) // a string always encodes
		return args
	case c.Blank() || string(bytes.TrimSpace(c.text)) == "null":
		return json.RawMessage("{}")
	}
	return c.text
}

// Unclosed reports whether text begins a JSON object and stops before its end.
func Unclosed(text string) bool {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return false
	}
	var s scanner
	s.write(text)
	return s.unclosed()
}

// A scanner finds where a JSON object ends, looking at each byte once.
type scanner struct {
	depth                           int
	begun, closed, quoted, escaping bool
}

func (s *scanner) unclosed() bool { return !s.closed && (s.depth > 0 || s.quoted) }

func (s *scanner) write(fragment string) {
	for i := 0; i < len(fragment) && !s.closed; i++ {
		switch b := fragment[i]; {
		case s.escaping:
			s.escaping = false
		case s.quoted:
			s.escaping, s.quoted = b == '\\', b != '"'
		case b == ' ' || b == '\t' || b == '\r' || b == '\n':
			continue
		case b == '"':
			s.quoted = true
		case b == '{' || b == '[':
			s.depth++
		case b == '}' || b == ']':
			s.depth--
			s.closed = s.depth <= 0
		}
		s.begun = true
	}
}
