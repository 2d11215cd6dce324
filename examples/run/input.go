package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/toolbatch/toolbatch/batch"
)

const (
	shape    = `[{"id":"1","name":"Read","args":{"file_path":"a"}}]`
	maxInput = 64 << 20
)

func loadCalls(name string, stdin io.Reader) ([]batch.Call, error) {
	input := stdin
	if name == "-" {
		name = "standard input"
	} else {
		file, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		input = file
	}
	calls, err := parseCalls(input)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return calls, nil
}

// parseCalls is strict, because a call that was misread may still change files.
func parseCalls(r io.Reader) ([]batch.Call, error) {
	text := transform.NewReader(r, unicode.BOMOverride(transform.Nop))
	data, err := io.ReadAll(io.LimitReader(text, maxInput+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > maxInput:
		return nil, fmt.Errorf("over the limit of %d MiB", maxInput>>20)
	case !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0: // encoding/json would put U+FFFD in a file's content
		return nil, errors.New("not UTF-8 text; save it as UTF-8")
	case len(bytes.TrimSpace(data)) == 0:
		return nil, errors.New("empty; want a list of calls such as " + shape)
	}
	var items []json.RawMessage
	err = json.Unmarshal(data, &items)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(data[:max(syntax.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("line %d: not valid JSON: %w", line, err)
	}
	if err != nil || items == nil {
		return nil, errors.New("not a list; want a list of calls such as " + shape)
	}
	calls := make([]batch.Call, len(items))
	for i, item := range items {
		if calls[i], err = parseCall(item); err != nil {
			return nil, fmt.Errorf("call #%d: %w", i, err)
		}
	}
	return calls, nil
}

// parseCall walks the fields itself, since encoding/json lets a repeated one win silently.
func parseCall(item json.RawMessage) (batch.Call, error) {
	call := batch.Call{Args: json.RawMessage("{}")}
	unseen := map[string]any{"id": &call.ID, "name": &call.Name, "args": &call.Args}
	decoder := json.NewDecoder(bytes.NewReader(item))
	if open, _ := decoder.Token(); open != json.Delim('{') {
		return call, errors.New(`not an object with "id", "name" and "args"`)
	}
	for decoder.More() {
		token, _ := decoder.Token() // item is valid JSON
		key := strings.ToLower(token.(string))
		target, known := unseen[key]
		switch {
		case !known:
			return call, fmt.Errorf(`unknown field %q; the fields are "id", "name" and "args"`, token)
		case target == nil:
			return call, fmt.Errorf("%q is given twice", key)
		case decoder.Decode(target) != nil:
			return call, fmt.Errorf("%q must be a string", key)
		}
		unseen[key] = nil
	}
	if call.Name == "" {
		return call, errors.New(`"name" is missing`)
	}
	if call.Args[0] != '{' {
		return call, errors.New(`"args" must be an object such as {"file_path":"a"}`)
	}
	return call, nil
}
