package provider

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNamesBecomePortable(t *testing.T) {
	for name, want := range map[string]string{"Read": "Read", "a-b_9": "a-b_9", "fs.read/all": "fs_read_all", "9lives": "_9lives", "": "_", "né\xff": "n__"} {
		assert.Equal(t, want, FitName(name))
	}
	long := strings.Repeat("x", 127)
	assert.Regexp(t, portableName, FitName(long+"a"))
	assert.NotEqual(t, FitName(long+"a"), FitName(long+"b"))
}

// fits holds schemas, and what each becomes.
var fits = map[string][2]string{
	"none": {``, `{"type":"object","properties":{}}`},
	"acceptable": {
		`{"type":"object","properties":{"z":{"oneOf":[{"type":"string"},{"$ref":"#"}]},"items":{"default":{"type":"array"},"maximum":1e400}}}`,
		`{"type":"object","properties":{"z":{"oneOf":[{"type":"string"},{"$ref":"#"}]},"items":{"default":{"type":"array"},"maximum":1e400}}}`,
	},
	"tagged alternatives": {
		`{"description":"Finds.","oneOf":[{"properties":{"by":{"const":"id"},"id":{"type":"integer"}},"required":["by","id"]},
			{"properties":{"by":{"enum":["name"]},"name":{"type":"string"}},"required":["name","by"]},{"type":"null"}]}`,
		`{"description":"Finds. Give exactly one of these sets of arguments: (by=\"id\", id) or (name, by=\"name\").","type":"object",` +
			`"properties":{"by":{"anyOf":[{"const":"id"},{"enum":["name"]}]},"id":{"type":"integer"},"name":{"type":"string"}},"required":["by"]}`,
	},
	"alternatives that only require": {
		`{"type":["object","null"],"properties":{"a":{"type":"string"},"b":{}},"anyOf":[{"required":["a"]},{"required":["b"]}],"not":{}}`,
		`{"type":"object","properties":{"a":{"type":"string"},"b":{}},"description":"Give at least one of these sets of arguments: (a) or (b)."}`,
	},
	"parts and a cycle": {
		`{"$ref":"#/$defs/a%20b","$defs":{"a b":{"allOf":[{"$ref":"#"},{"properties":{"x":true},"required":["x"]}]}}}`,
		`{"$defs":{"a b":{"allOf":[{"$ref":"#"},{"properties":{"x":true},"required":["x"]}]}},"type":"object","properties":{"x":true},"required":["x"]}`,
	},
	"reference into a branch": {
		`{"anyOf":[{"properties":{"a":{"type":"string"},"b":{"$ref":"#/anyOf/0/properties/a"}}}]}`,
		`{"$defs":{"_top":{"anyOf":[{"properties":{"a":{"type":"string"},"b":{"$ref":"#/$defs/_top/anyOf/0/properties/a"}}}]}},` +
			`"type":"object","properties":{"a":{"type":"string"},"b":{"$ref":"#/$defs/_top/anyOf/0/properties/a"}}}`,
	},
	"old drafts": {
		`{"properties":{"n":{"minimum":0,"exclusiveMinimum":true,"required":true},"t":{"type":"array","items":[{"type":"string"}]}}}`,
		`{"properties":{"n":{"exclusiveMinimum":0},"t":{"type":"array","items":{},"prefixItems":[{"type":"string"}]}},"required":["n"],"type":"object"}`,
	},
	"mistakes": {
		`{"required":null,"title":"\ud83d \\ud83d \ud83d\ude00","properties":{"a":{"type":"any","description":null},"b":"string","c":{"type":["array","null"]},"d":{"$ref":"#/nowhere"}}}`,
		`{"title":"\ufffd \\ud83d \ud83d\ude00","properties":{"a":{},"b":{},"c":{"type":["array","null"],"items":{}},"d":{}},"type":"object"}`,
	},
}

func TestSchemasBecomeAcceptable(t *testing.T) {
	for name, c := range fits {
		got, err := FitSchema([]byte(c[0]))
		require.NoError(t, err, name)
		assert.Equal(t, c[1], string(got), name)
	}
}

func TestFittedSchemaAllowsWhatTheToolDoes(t *testing.T) {
	fitted, err := FitSchema([]byte(fits["tagged alternatives"][0]))
	require.NoError(t, err)
	var schema jsonschema.Schema
	require.NoError(t, json.Unmarshal(fitted, &schema))
	resolved, err := schema.Resolve(nil)
	require.NoError(t, err)
	assert.NoError(t, resolved.Validate(map[string]any{"by": "id", "id": 1}))
	assert.NoError(t, resolved.Validate(map[string]any{"by": "name", "name": "x"}))
	assert.Error(t, resolved.Validate(map[string]any{"by": "age"}))
}

func TestSharedReferencesAreMergedOnce(t *testing.T) {
	defs := `"d99":{"properties":{"x":{}},"required":["x"]}`
	for i := range 99 {
		defs += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%[2]d"},{"$ref":"#/$defs/d%[2]d"}]}`, i, i+1)
	}
	got, err := FitSchema([]byte(`{"$ref":"#/$defs/d0","$defs":{` + defs + `}}`))
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(string(got), `"properties":{"x":{}},"required":["x"]}`))
}

func FuzzFittedSchemaIsAPlainObject(f *testing.F) {
	for _, c := range fits {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, schema string) {
		fitted, err := FitSchema([]byte(schema))
		if err != nil {
			return
		}
		var top map[string]json.RawMessage
		require.NoError(t, json.Unmarshal(fitted, &top), "%s", fitted)
		require.Equal(t, `"object"`, string(top["type"]))
		require.EqualValues(t, '{', top["properties"][0])
		for _, key := range notAtTop {
			require.NotContains(t, top, key)
		}
	})
}
