package batch

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

const jsonSpace = " \t\r\n"

// StringArg returns the string under key in a JSON object, for use in a [Tool].
// The key matches in any letter case, as in encoding/json. Empty args count as
// an empty object, and null as not found. It is an error if args is not an
// object, if the value is not a string, or if the key is given more than once.
func StringArg(args json.RawMessage, key string) (value string, found bool, err error) {
	var raw [1][]byte
	if err := findArgs(args, []string{key}, raw[:]); err != nil || raw[0] == nil {
		return "", false, err
	}
	if raw[0][0] != '"' {
		return "", false, fmt.Errorf("argument %q must be a string", key)
	}
	return string(unquote(raw[0])), true, nil
}

// pathArg returns the paths of the one argument that goes by any of keys.
func pathArg(args json.RawMessage, keys []string) ([]string, error) {
	values := slices.Grow(make([][]byte, 0, 4), len(keys))[:len(keys)]
	if err := findArgs(args, keys, values); err != nil {
		return nil, err
	}
	var paths []string
	first := -1
	for i, raw := range values {
		if raw == nil {
			continue
		}
		these, ok := decodePaths(raw)
		switch {
		case !ok:
			return nil, fmt.Errorf("argument %q must be a path, given as a string", keys[i])
		case first < 0:
			paths, first = these, i
		case !slices.Equal(paths, these):
			return nil, fmt.Errorf("arguments %q and %q name different paths; give only one", keys[first], keys[i])
		}
	}
	return paths, nil
}

func decodePaths(raw []byte) ([]string, bool) {
	switch {
	case len(raw) == len(`""`) && raw[0] == '"':
		return nil, true
	case raw[0] == '"':
		return []string{string(unquote(raw))}, true
	}
	var paths []string
	err := json.Unmarshal(raw, &paths)
	return paths, err == nil
}

// findArgs sets values[i] to the raw value of keys[i], unless that is absent or
// null. It walks the text itself because encoding/json hides repeated keys, and
// its token stream costs more than all the rest of a call's scheduling.
func findArgs(args []byte, keys []string, values [][]byte) error {
	args = bytes.Trim(args, jsonSpace)
	switch {
	case len(args) == 0 || string(args) == "null":
		return nil
	case !json.Valid(args):
		return fmt.Errorf("the arguments are not valid JSON: %w", json.Unmarshal(args, new(json.RawMessage)))
	case args[0] != '{':
		return errors.New("the arguments must be a JSON object")
	}
	for rest := bytes.TrimLeft(args[1:], jsonSpace); rest[0] != '}'; {
		var name, value []byte
		name, rest = cutValue(rest)
		value, rest = cutValue(rest)
		name = unquote(name)
		for i, key := range keys {
			if !bytes.EqualFold(name, []byte(key)) {
				continue
			}
			if values[i] != nil {
				return fmt.Errorf("argument %q is given more than once", key)
			}
			values[i] = value
		}
	}
	for i, value := range values {
		if string(value) == "null" {
			values[i] = nil
		}
	}
	return nil
}

// cutValue splits the first name or value off the inside of a valid JSON
// object, and drops the colon or comma after it.
func cutValue(text []byte) (value, rest []byte) {
	end := 0
	for depth := 0; depth > 0 || strings.IndexByte(",:}"+jsonSpace, text[end]) < 0; end++ {
		switch text[end] {
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		case '"':
			for end++; text[end] != '"'; end++ {
				if text[end] == '\\' {
					end++
				}
			}
		}
	}
	return text[:end], bytes.TrimLeft(text[end:], ",:"+jsonSpace)
}

// unquote decodes a valid JSON string.
func unquote(quoted []byte) []byte {
	if bytes.IndexByte(quoted, '\\') < 0 && utf8.Valid(quoted) {
		return quoted[1 : len(quoted)-1]
	}
	var text string
	_ = json.Unmarshal(quoted, &text) // cannot fail on a valid string
	return []byte(text)
}
