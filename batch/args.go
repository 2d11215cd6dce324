package batch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/toolbatch/toolbatch/internal/jsonwalk"
)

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
	return jsonwalk.Unquote(raw[0]), true, nil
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
		return []string{jsonwalk.Unquote(raw)}, true
	}
	var paths []string
	err := json.Unmarshal(raw, &paths)
	return paths, err == nil
}

// findArgs sets values[i] to the raw value of keys[i], unless that is absent or null.
func findArgs(args []byte, keys []string, values [][]byte) error {
	object, err := jsonwalk.Arguments(args)
	if err != nil {
		return err
	}
	for name, value := range jsonwalk.Members(object) {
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
