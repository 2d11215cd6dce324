package providertest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/provider"
)

var (
	read  = Call{ID: "r", Name: "Read", Path: "a.txt"}
	write = Call{ID: "w", Name: "Write", Path: "b.txt", Content: `if a < b { print("}\") }` + "\n"}
	usual = Script{Text: "I will read one file and write another.", Calls: []Call{read, write}}
)

// Run tests what holds for every API.
func Run(t *testing.T, api API) {
	for name, test := range map[string]func(API, *testing.T){
		"RecordingsPairAsTheProviderAccepted": API.recordings,
		"CallsRunAndGoBackAsSent":             API.complete,
		"ReadStartsBeforeTheStreamEnds":       API.earlyRead,
		"BrokenStreamStartsNoEffect":          API.broken,
		"CutCallNeverRuns":                    API.tokenLimit,
		"FilteredResponseStartsNoEffect":      API.filtered,
		"CanceledCallsAreAnswered":            API.canceled,
		"IDsAreMadeUnique":                    API.ids,
		"FailuresAndEmptyResultsAreSent":      API.failures,
		"HandlerThatStopsFinishesTheBatch":    API.handlerStops,
		"CallSentTwiceRunsOnce":               API.twice,
		"MadeUpNameGoesBackAcceptable":        API.madeUpName,
		"LargePictureIsScaled":                API.largePicture,
		"OldPicturesMakeRoom":                 API.manyTurns,
		"PausedTurnResumesElsewhere":          API.paused,
		"CrashedTurnIsRebuilt":                API.crashed,
		"BrokenResponseDoesNotPause":          API.brokenPause,
		"PauseWithALostJournalIsAnError":      API.lostJournal,
		"ResultsKeepToTheBudget":              API.budget,
		"LimitsHold":                          API.limits,
		"RefusedRequestFinishesTheBatch":      API.refused,
	} {
		t.Run(name, func(t *testing.T) { test(api, t) })
	}
}

// Trial returns a new trial of the API.
func (api API) Trial() *Trial { return &Trial{API: api} }

// bothWays runs check on the script as a stream and as a whole response.
func (api API) bothWays(t *testing.T, script Script, setUp func(*Trial), check func(*Trial)) {
	for _, whole := range []bool{false, true} {
		tr := api.Trial()
		if setUp != nil {
			setUp(tr)
		}
		if whole {
			check(tr.Whole(t, api.Body(script)))
		} else {
			check(tr.Stream(t, api.Frames(script)...))
		}
	}
}

func (api API) complete(t *testing.T) {
	script := Script{Calls: []Call{{ID: "l", Name: "List"}, read, write, {ID: "s", Name: "Stop"}}}
	rewrite := func(tr *Trial) {
		tr.Options.Before = func(_ context.Context, call *batch.Call) error {
			call.Name, call.Args = "Other"+call.Name, json.RawMessage(`{"rewritten":true}`)
			return nil
		}
	}
	api.bothWays(t, script, rewrite, func(tr *Trial) {
		require.NoError(t, tr.Err)
		require.Len(t, tr.Calls, len(script.Calls))
		for i, want := range script.Calls {
			for _, got := range []batch.Call{tr.Added()[i], tr.Calls[i]} {
				assert.Equal(t, want.ID+want.Name, got.ID+got.Name)
				assert.JSONEq(t, cmp.Or(want.Arguments(), "{}"), string(got.Args))
			}
			assert.Equal(t, Answer{ID: want.ID, Text: "Other" + want.Name}, tr.Answers[i])
		}
	})
	api.bothWays(t, Script{Text: usual.Text}, nil, func(tr *Trial) {
		require.NoError(t, tr.Err)
		assert.False(t, tr.More)
		assert.Contains(t, string(tr.Request), usual.Text)
	})
}

func (api API) tokenLimit(t *testing.T) {
	for _, cut := range []Cut{Uncut, BeforeArguments, InsideArguments} {
		last := Call{ID: "l", Name: "List", Path: "src", Content: "some text", Cut: cut}
		script := Script{Calls: []Call{write, last}, Ending: TokenLimit}
		api.bothWays(t, script, nil, func(tr *Trial) {
			require.ErrorIs(t, tr.Err, provider.ErrTruncated)
			assert.Empty(t, tr.Ran())
			require.Len(t, tr.Answers, 2)
			for i, result := range tr.Results {
				assert.Equal(t, batch.StatusSkipped, result.Status)
				assert.ErrorIs(t, result.Err, provider.ErrTruncated)
				assert.True(t, tr.Answers[i].Failed)
			}
		})
		eager := func(tr *Trial) { tr.Options.EagerEffects = true }
		if cut != Uncut {
			api.bothWays(t, script, eager, func(tr *Trial) { assert.LessOrEqual(t, len(tr.Added()), 1) })
		}
		whole := &Trial{API: api, Options: batch.Options{EagerEffects: true}}
		assert.Empty(t, whole.Whole(t, api.Body(script)).Added())
	}

	// A server may call the response complete all the same.
	cut := Call{ID: "c", Name: "Bash", Path: "rm -r build", Content: "/cache", Cut: InsideArguments}
	tr := api.Trial().Stream(t, api.Frames(Script{Calls: []Call{write, cut}})...)
	require.ErrorIs(t, tr.Err, provider.ErrTruncated)
}

func (api API) filtered(t *testing.T) {
	api.bothWays(t, Script{Calls: []Call{write}, Ending: Filtered}, nil, func(tr *Trial) {
		require.ErrorIs(t, tr.Err, provider.ErrAborted)
		assert.Len(t, tr.Results, 1)
	})
}

func (api API) ids(t *testing.T) {
	var script Script
	for i, id := range []string{"x", "x", "", "", "x"} {
		script.Calls = append(script.Calls, Call{ID: id, Name: "Read", Path: fmt.Sprint(i)})
	}
	echo := func(tr *Trial) {
		tr.Tool = func(_ context.Context, call batch.Call) (batch.Output, error) {
			path, _, err := batch.StringArg(call.Args, "path")
			return batch.Output{Text: path}, err
		}
	}
	api.bothWays(t, script, echo, func(tr *Trial) {
		require.NoError(t, tr.Err)
		require.Len(t, tr.Calls, len(script.Calls))
		assert.Equal(t, "x", tr.Calls[0].ID)
		assert.Equal(t, api.OptionalIDs, tr.Calls[2].ID == "")
		for i, call := range tr.Calls {
			assert.JSONEq(t, script.Calls[i].Arguments(), string(call.Args))
			assert.Equal(t, Answer{ID: tr.Results[i].Call.ID, Text: fmt.Sprint(i)}, tr.Answers[i])
		}
	})
}

func (api API) twice(t *testing.T) {
	first, second := Call{ID: "1", Name: "Bash", Path: "a"}, Call{ID: "2", Name: "List"}
	with := func(c Call, id, name, path string) Call {
		c.ID, c.Name, c.Path = cmp.Or(id, c.ID), cmp.Or(name, c.Name), cmp.Or(path, c.Path)
		return c
	}
	unnumbered := Call{Name: "Bash", Path: "a"}
	for _, c := range []struct {
		calls []Call
		runs  int
	}{
		{[]Call{first, first, first}, 1},
		{[]Call{first, second, first, second}, 2},
		{[]Call{first, with(first, "2", "", ""), with(first, "", "Other", ""), with(first, "", "", "b")}, 4},
		{[]Call{first, with(write, "1", "", ""), first}, 3}, // a server with one id for all
		{[]Call{unnumbered, unnumbered}, 2},
	} {
		api.bothWays(t, Script{Calls: c.calls}, nil, func(tr *Trial) {
			require.NoError(t, tr.Err)
			assert.Len(t, tr.Ran(), c.runs, c.calls)
			assert.Len(t, tr.Answers, c.runs)
		})
	}
}

func (api API) madeUpName(t *testing.T) {
	name := "Read<|channel|>" + strings.Repeat("x", 300)
	api.bothWays(t, Script{Calls: []Call{{ID: "1", Name: name}}}, nil, func(tr *Trial) {
		assert.Equal(t, []string{name + " {}"}, tr.Ran())
		assert.Equal(t, provider.FitName(name), tr.Calls[0].Name)
	})
}

func (api API) budget(t *testing.T) {
	tr := api.Trial()
	tr.Options.Budget = 2000
	tr.Tool = func(context.Context, batch.Call) (batch.Output, error) {
		return batch.Output{Text: strings.Repeat("é", 50_000)}, nil
	}
	tr.Stream(t, api.Frames(usual)...)
	for i, answer := range tr.Answers {
		assert.Equal(t, tr.Results[i].Text(), answer.Text)
		assert.InDelta(t, 1000, len(answer.Text), 200)
	}
}

func (api API) failures(t *testing.T) {
	tr := api.Trial()
	tr.Tool = func(_ context.Context, call batch.Call) (batch.Output, error) {
		switch call.Name {
		case "Fail":
			return batch.Output{Text: "partial"}, errors.New("exit 1")
		case "Mute":
			return batch.Output{}, errors.New("")
		case "Odd":
			return batch.Output{Media: []batch.Media{{MIMEType: "image/bmp", Data: []byte("BM")}}}, nil
		}
		return batch.Output{}, nil
	}
	tr.Stream(t, api.Frames(Script{Calls: []Call{{ID: "1", Name: "Fail"}, {ID: "2", Name: "Mute"}, {ID: "3", Name: "Odd"}, {ID: "4", Name: "Empty"}}})...)
	require.NoError(t, tr.Err)
	assert.Equal(t, []Answer{
		{ID: "1", Text: "partial\nexit 1", Failed: true},
		{ID: "2", Text: "the tool failed", Failed: true},
		{ID: "3", Text: `[left out: 2 bytes of type "image/bmp": it is not a PNG, JPEG, GIF, WebP or PDF]`},
		{ID: "4", Text: "(no output)"},
	}, tr.Answers)
}
