package batch

import (
	"bytes"
	"encoding/json"
	"strconv"
	"unicode/utf8"
)

// An encoder writes the stored types by the names in their field tags. Left to itself,
// package json would spend more on a call's entries than the executor spends on the
// call, and would go over each text a second time to check what MarshalJSON returned.
type encoder struct {
	bytes.Buffer
	json *json.Encoder
}

// entry leaves the object open, for the checksum.
func (w *encoder) entry(e *entry) {
	w.WriteByte('{')
	w.word("type", e.Type)
	w.number("version", int64(e.Version))
	w.optionalText("root", e.Root)
	w.number("after", int64(e.After))
	w.number("index", int64(e.Index))
	w.number("from", int64(e.From))
	w.call(e.Call)
	if e.Result != nil {
		w.key("result")
		w.result(e.Result)
	}
	w.error(e.Err)
	w.raw("views", e.Views)
	w.raw("seen", e.Seen)
	if len(e.Entries) == 0 {
		return
	}
	w.key("entries")
	w.WriteByte('[')
	for _, inner := range e.Entries {
		w.entry(inner)
		w.WriteString("},")
	}
	w.Truncate(w.Len() - len(","))
	w.WriteByte(']')
}

func (w *encoder) call(c *storedCall) {
	if c == nil {
		return
	}
	w.key("call")
	w.WriteByte('{')
	w.text("id", c.ID)
	w.text("name", c.Name)
	if c.Args != nil {
		w.text("raw_args", *c.Args)
	}
	w.WriteByte('}')
}

func (w *encoder) result(r *storedResult) {
	w.WriteByte('{')
	w.call(r.Call)
	w.word("status", r.Status)
	w.optionalText("text", r.Text)
	if len(r.Media) > 0 {
		w.value("media", r.Media)
	}
	w.raw("value", r.Value)
	w.error(r.Err)
	w.number("budget", int64(r.Budget))
	w.WriteByte('}')
}

func (w *encoder) error(err *storedError) {
	if err != nil {
		w.value("error", err)
	}
}

func (w *encoder) key(name string) {
	if w.Bytes()[w.Len()-1] != '{' {
		w.WriteByte(',')
	}
	w.WriteByte('"')
	w.WriteString(name)
	w.WriteString(`":`)
}

// word writes one of the format's own names, which need no escaping.
func (w *encoder) word(name, word string) {
	w.key(name)
	w.WriteByte('"')
	w.WriteString(word)
	w.WriteByte('"')
}

func (w *encoder) number(name string, n int64) {
	if n != 0 {
		w.key(name)
		w.Write(strconv.AppendInt(w.AvailableBuffer(), n, 10))
	}
}

// raw takes JSON that is on one line.
func (w *encoder) raw(name string, data json.RawMessage) {
	if len(data) > 0 {
		w.key(name)
		w.Write(data)
	}
}

func (w *encoder) optionalText(name string, t storedText) {
	if t != "" {
		w.text(name, t)
	}
}

func (w *encoder) text(name string, t storedText) {
	if utf8.ValidString(string(t)) {
		w.value(name, string(t))
	} else {
		w.value(name, t)
	}
}

func (w *encoder) value(name string, value any) {
	if w.json == nil {
		w.json = json.NewEncoder(&w.Buffer)
	}
	w.key(name)
	_ = w.json.Encode(value) // texts and bytes always encode
	w.Truncate(w.Len() - len("\n"))
}
