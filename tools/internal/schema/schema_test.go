package schema_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/internal/schema"
)

type item struct {
	ID int64 `json:"id"`
}

type arguments struct {
	Name  string         `json:"name" alias:"title" minLength:"2" jsonschema:"A name."`
	Mode  string         `json:"mode,omitempty" enum:"a,b"`
	Count int            `json:"count,omitempty" minimum:"0" maximum:"9"`
	Ratio float64        `json:"ratio,omitempty"`
	Flag  *bool          `json:"flag,omitempty"`
	Items []item         `json:"items,omitempty"`
	Sizes map[string]int `json:"sizes,omitempty"`
	Pair  [2]int         `json:"pair,omitzero"`
	When  time.Time      `json:"when,omitzero"`
	Extra any            `json:"extra,omitempty"`
}

func schemaOf(t testing.TB) *schema.Schema[arguments] {
	s, err := schema.For[arguments]()
	require.NoError(t, err)
	return s
}

var accepted = map[string]arguments{
	` {"name" : "a\\\"\\" } `:                         {Name: `a\"\`},
	`{"N\u0041ME":"ab","count":null,"unknown":null}`:  {Name: "ab"},
	`{"title":"ab","name":null}`:                      {Name: "ab"},
	`{"title":"a\u0062","name":"ab"}`:                 {Name: "ab"},
	`{"name":"ab","count":3.0,"items":[{"id":1e3}]}`:  {Name: "ab", Count: 3, Items: []item{{1000}}},
	`{"name":"ab","items":[{"id":9007199254740993}]}`: {Name: "ab", Items: []item{{9007199254740993}}},
	`{"name":"ab","ratio":0.5,"extra":["]",{"":2}]}`:  {Name: "ab", Ratio: 0.5, Extra: []any{"]", map[string]any{"": 2.0}}},
}

var refused = map[string]string{
	``:                                      `"name" is required`,
	`{"name":null}`:                         `"name" is required`,
	`[]`:                                    "must be a JSON object",
	`{"name":"ab"} {}`:                      "not valid JSON",
	`{"name":"é"}`:                          "at least 2 characters",
	`{"name":"ab","Name":"ab"}`:             "more than once",
	`{"name":"ab","title":"cd"}`:            `"name" and "title" differ`,
	`{"name":"ab","other":1}`:               `no argument "other" (the arguments are ["name" "mode"`,
	`{"name":1,"count":"x"}`:                `"name" must be a string, not a number; argument "count" must be an integer, not a string`,
	`{"mode":"c"}`:                          `one of ["a" "b"]`,
	`{"count":1.5}`:                         "whole number",
	`{"count":-1}`:                          "at least 0",
	`{"count":10}`:                          "at most 9",
	`{"ratio":1e999}`:                       "too large",
	`{"items":[{"id":1},{}]}`:               `"items[1].id" is required`,
	`{"items":[null]}`:                      `"items[0]" must be an object, not null`,
	`{"items":[{"id":9007199254740993.0}]}`: "too large",
	`{"sizes":{"a":1,"a":2}}`:               `"sizes.a" is given more than once`,
	`{"pair":[1]}`:                          "exactly 2 items",
	`{"name":"ab","when":"soon"}`:           "not valid",
}

func TestDecodeAcceptsWhatHasOneMeaning(t *testing.T) {
	for args, want := range accepted {
		got, err := schemaOf(t).Decode([]byte(args))
		assert.NoError(t, err, args)
		assert.Equal(t, want, got, args)
	}
}

func TestDecodeNamesTheProblem(t *testing.T) {
	for args, want := range refused {
		got, err := schemaOf(t).Decode([]byte(args))
		assert.ErrorContains(t, err, want, args)
		assert.Zero(t, got)
	}
}

func TestErrorsAreShort(t *testing.T) {
	long := strings.Repeat("1", 1<<16)
	for _, rest := range []string{
		`"when":"` + long + `"`, `"` + long + `":1`, `"sizes":{"` + long + `":""}`, `"items":[{"id":` + long[:300] + `}]`,
		`"items":[` + strings.Repeat("1,", 1<<16) + `1]`, `"extra":` + strings.Repeat("[", 1<<16),
	} {
		_, err := schemaOf(t).Decode([]byte(`{"name":"ab",` + rest + `}`))
		require.Error(t, err)
		assert.Less(t, len(err.Error()), 500)
	}
}

func TestTagsReachTheSchema(t *testing.T) {
	var got struct {
		Required   []string
		Properties map[string]json.RawMessage
	}
	require.NoError(t, json.Unmarshal(schemaOf(t).JSON(), &got))
	assert.Equal(t, []string{"name"}, got.Required)
	assert.NotContains(t, got.Properties, "title")
	for name, want := range map[string]string{
		"name":  `{"type":"string","description":"A name.","minLength":2}`,
		"mode":  `{"type":"string","enum":["a","b"]}`,
		"count": `{"type":"integer","minimum":0,"maximum":9}`,
		"flag":  `{"type":"boolean"}`,
		"when":  `{"type":"string"}`,
	} {
		assert.JSONEq(t, want, string(got.Properties[name]))
	}
}

func errorFor[T any]() error {
	_, err := schema.For[T]()
	return err
}

func TestForRefusesWhatItCannotDescribe(t *testing.T) {
	type node struct{ Next *node }
	assert.Error(t, errorFor[[]string]())
	assert.Error(t, errorFor[node]())
	assert.Error(t, errorFor[struct{ C chan int }]())
	assert.Error(t, errorFor[struct {
		N int `minimum:"low"`
	}]())
	assert.Error(t, errorFor[struct {
		N int `json:"n,string"`
	}]())
}

// plainly reports whether a value has only lower-case ASCII names, no alias and no null.
func plainly(value any) bool {
	switch value := value.(type) {
	case nil:
		return false
	case []any:
		for _, element := range value {
			if !plainly(element) {
				return false
			}
		}
	case map[string]any:
		for key, element := range value {
			if key == "title" || strings.Trim(key, "abcdefghijklmnopqrstuvwxyz") != "" || !plainly(element) {
				return false
			}
		}
	}
	return true
}

func FuzzDecodeAgreesWithEncodingJSON(f *testing.F) {
	for args := range accepted {
		f.Add([]byte(args))
	}
	for args := range refused {
		f.Add([]byte(args))
	}
	s := schemaOf(f)
	var published jsonschema.Schema
	require.NoError(f, json.Unmarshal(s.JSON(), &published))
	validator, err := published.Resolve(nil)
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, args []byte) {
		original := bytes.Clone(args)
		got, err := s.Decode(args)
		require.Equal(t, original, args)
		var loose any
		if json.Unmarshal(args, &loose) != nil {
			require.Error(t, err)
			return
		}
		var want struct {
			arguments
			Title string
		}
		decoded := json.Unmarshal(args, &want) == nil
		if err == nil && decoded {
			if want.Name == "" {
				want.Name = want.Title
			}
			require.Equal(t, want.arguments, got)
		}
		if !plainly(loose) {
			return
		}
		// Where no leniency applies, the published schema is the judge. It cannot see a repeated name.
		if invalid := validator.Validate(loose); err == nil {
			require.NoError(t, invalid)
		} else if invalid == nil && decoded {
			require.True(t, repeatsAName(args), err)
		}
	})
}

func repeatsAName(args []byte) bool {
	// Decoding drops the first of two, and with it some tokens.
	tokens := func(text []byte) (n int) {
		for decoder := json.NewDecoder(bytes.NewReader(text)); ; n++ {
			if _, err := decoder.Token(); err != nil {
				return n
			}
		}
	}
	var loose any
	_ = json.Unmarshal(args, &loose)
	again, _ := json.Marshal(loose)
	return tokens(again) < tokens(args)
}
