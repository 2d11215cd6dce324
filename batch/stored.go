package batch

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// MarshalJSON encodes the call by its field tags. Args that are not valid JSON, as
// from a response that broke off, go under "raw_args" instead.
func (c Call) MarshalJSON() ([]byte, error) {
	if c.Args == nil || json.Valid(c.Args) {
		return json.Marshal(taggedCall(c))
	}
	return json.Marshal(storeCall(c))
}

// UnmarshalJSON decodes the result of MarshalJSON.
func (c *Call) UnmarshalJSON(data []byte) error {
	var stored struct {
		storedCall
		Args json.RawMessage `json:"args"`
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	*c = stored.call()
	if stored.Args != nil {
		c.Args = stored.Args
	}
	return nil
}

// taggedCall is Call without its methods.
type taggedCall Call

// MarshalJSON encodes the whole result, byte for byte, with two exceptions. Output.Value
// comes back as a json.RawMessage, or as nil if encoding it fails or panics. Err comes back
// with its text, and errors.Is holds for the sentinels that it wrapped, but its types
// are gone, except that of a [PanicError].
func (r Result) MarshalJSON() ([]byte, error) {
	stored := storeResult(r)
	stored.Call = storeCall(r.Call)
	var w encoder
	w.result(stored)
	return w.Bytes(), nil
}

// UnmarshalJSON decodes the result of MarshalJSON.
func (r *Result) UnmarshalJSON(data []byte) error {
	var stored storedResult
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	result, err := stored.result(Call{})
	if err != nil {
		return fmt.Errorf("batch: %w", err)
	}
	*r = result
	return nil
}

// A storedText is stored as a string, or as storedBytes if it is not UTF-8, since JSON would change it.
type storedText string

type storedBytes struct {
	Bytes []byte `json:"base64"`
}

func (t storedText) MarshalJSON() ([]byte, error) {
	if utf8.ValidString(string(t)) {
		return json.Marshal(string(t))
	}
	return json.Marshal(storedBytes{[]byte(t)})
}

func (t *storedText) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var stored storedBytes
	err := json.Unmarshal(data, &stored)
	*t = storedText(stored.Bytes)
	return err
}

type storedCall struct {
	ID   storedText  `json:"id"`
	Name storedText  `json:"name"`
	Args *storedText `json:"raw_args,omitempty"`
}

func storeCall(c Call) *storedCall {
	stored := &storedCall{ID: storedText(c.ID), Name: storedText(c.Name)}
	if c.Args != nil {
		stored.Args = new(storedText(c.Args))
	}
	return stored
}

func (s *storedCall) call() Call {
	c := Call{ID: string(s.ID), Name: string(s.Name)}
	if s.Args != nil {
		c.Args = json.RawMessage(*s.Args)
	}
	return c
}

type storedResult struct {
	Call   *storedCall     `json:"call,omitempty"`
	Status string          `json:"status"`
	Text   storedText      `json:"text,omitempty"`
	Media  []storedMedia   `json:"media,omitempty"`
	Value  json.RawMessage `json:"value,omitempty"`
	Err    *storedError    `json:"error,omitempty"`
	Budget int             `json:"budget,omitempty"`
}

type storedMedia struct {
	MIMEType string `json:"mime_type"`
	Data     []byte `json:"data"`
}

// storeResult leaves out the call.
func storeResult(r Result) *storedResult {
	stored := &storedResult{Status: r.Status.String(), Text: storedText(r.Output.Text), Err: storeError(r.Err), Budget: r.Budget}
	for _, media := range r.Output.Media {
		stored.Media = append(stored.Media, storedMedia(media))
	}
	stored.Value = storeValue(r.Output.Value)
	return stored
}

// storeValue returns nil if value has no JSON form that could be read back.
func storeValue(value any) (data json.RawMessage) {
	if value == nil {
		return nil
	}
	err := contain(func() (err error) {
		data, err = json.Marshal(value)
		return err
	})
	// Package json limits how deep it reads, and a journal puts a value up to four levels down.
	if err != nil || !json.Valid(slices.Concat([]byte("[[[["), data, []byte("]]]]"))) {
		return nil
	}
	return data
}

// result returns the result, with call unless it has its own.
func (s *storedResult) result(call Call) (Result, error) {
	status := slices.Index(statusNames, s.Status)
	if status < 0 || status > 0 && (s.Err == nil) != (Status(status) == StatusSucceeded) {
		return Result{}, fmt.Errorf("a result has the status %.40q, which is unknown or does not fit its error", s.Status)
	}
	r := Result{Call: call, Output: Output{Text: string(s.Text)}, Status: Status(status), Budget: s.Budget}
	if s.Call != nil {
		r.Call = s.Call.call()
	}
	for _, media := range s.Media {
		r.Output.Media = append(r.Output.Media, Media(media))
	}
	if s.Value != nil {
		r.Output.Value = s.Value
	}
	if s.Err != nil {
		r.Err = s.Err
	}
	return r, nil
}
