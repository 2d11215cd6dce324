package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/internal/schema"
)

type point struct {
	X int `json:"x"`
}

type lenient struct {
	Count  int      `json:"count,omitempty" maximum:"9"`
	All    bool     `json:"replace_all,omitempty"`
	IDs    []string `json:"ids,omitempty" alias:"task_id,shell_id"`
	Points []point  `json:"points,omitempty"`
	Text   string   `json:"text,omitempty"`
	Mode   string   `json:"mode,omitempty" enum:"a,b"`
	Quiet  bool     `json:"quiet,omitempty" hidden:"true"`
}

func TestAValueOfAnotherTypeIsTakenWhereItsMeaningIsCertain(t *testing.T) {
	s, err := schema.For[lenient]()
	require.NoError(t, err)
	for args, want := range map[string]lenient{
		`{"count":" 2","replace_all":"True","text":"3"}`:          {Count: 2, All: true, Text: "3"},
		`{"count":"2.0","replace_all":"false"}`:                   {Count: 2},
		`{"count":"","ids":"","other":"","mode":"","quiet":true}`: {Quiet: true},
		`{"ids":"[\"a\", \"b c\"]"}`:                              {IDs: []string{"a", "b c"}},
		`{"shell_id":"7"}`:                                        {IDs: []string{"7"}},
		`{"points":"[{\"x\":\"1\"}]","count":3}`:                  {Points: []point{{1}}, Count: 3},
	} {
		got, err := s.Decode([]byte(args))
		require.NoError(t, err, args)
		assert.Equal(t, want, got, args)
	}
	for args, want := range map[string]string{
		`{"count":"10"}`:                   "at most 9",
		`{"count":"1.5"}`:                  "whole number",
		`{"count":"010"}`:                  "must be an integer",
		`{"count":"1,000"}`:                "must be an integer",
		`{"count":"null"}`:                 "must be an integer",
		`{"replace_all":"no"}`:             "must be a boolean",
		`{"ids":["a"],"task_id":"b"}`:      "differ",
		`{"ids":"a,b"}`:                    "must be an array",
		`{"task_id":"a","shell_id":"b"}`:   "more than once",
		`{"points":"[{\"x\":1,\"x\":2}]"}`: "more than once",
		`{"other":1}`:                      `"text" "mode"])`,
	} {
		_, err := s.Decode([]byte(args))
		assert.ErrorContains(t, err, want, args)
	}
	assert.NotContains(t, string(s.JSON()), "quiet")
}
