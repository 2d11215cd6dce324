package main

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// The host's overlap is safe for each of these responses, since at most one call asks.
var responses = []response{
	{"agent,fetch,agent", []toolCall{call("agent", `{}`), fetch("1"), call("agent", `{}`)}, true, 1},
	{"explore,view,explore", []toolCall{call("explore", `{}`), call("view", `{"path":"a"}`), call("explore", `{}`)}, false, 1},
	{"fetch,todos,fetch", []toolCall{fetch("1"), call("todos", `{"add":"x"}`), fetch("2")}, false, 1},
	{"fetch,make", []toolCall{fetch("1"), call("make", `{}`)}, true, 1},
	{"make,fetch", []toolCall{call("make", `{}`), fetch("1")}, false, 1},
	// This is the price of prompts in source order: make might yet ask, so the fetch's prompt waits for it.
	{"make,fetch that asks", []toolCall{call("make", `{}`), fetch("1")}, true, 2},
}

type response struct {
	name      string
	calls     []toolCall
	fetchAsks bool          // and the user says yes at once; otherwise fetch is allowed for good
	rounds    time.Duration // with toolbatch
}

// sessions returns one for each scheduler.
func (r response) sessions(t testing.TB) (ours, marked, oneByOne *session) {
	folder := newFolder(t)
	ours = adopted(t, folder, allowAll, batch.Options{})
	marked, oneByOne = newSession("marked", folder, allowAll), newSession("one by one", folder, allowAll)
	marked.schedule = marked.overlapMarked
	if !r.fetchAsks {
		allowed := []string{"fetch"}
		ours.allowed, marked.allowed, oneByOne.allowed = allowed, allowed, allowed
	}
	return ours, marked, oneByOne
}

func TestEachResponseTakesItsRoundsAndGivesThePlainLoopsReplies(t *testing.T) {
	for _, response := range responses {
		t.Run(response.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ours, marked, oneByOne := response.sessions(t)
				want, took := timed(t.Context(), oneByOne, response.calls...)
				assert.Equal(t, round*time.Duration(len(response.calls)), took)
				for s, rounds := range map[*session]time.Duration{ours: response.rounds, marked: 1} {
					got, took := timed(t.Context(), s, response.calls...)
					assert.Equal(t, want, got)
					assert.Equal(t, rounds*round, took)
				}
			})
		})
	}
}

func TestOnlyTheHostsOverlapLetsAViewPassAnEdit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls := []toolCall{edit("a", "new"), call("view", `{"path":"a"}`)}
		marked := newSession("marked", newFolder(t), newPerson(t, time.Second, true).request)
		assert.Equal(t, "old", marked.overlapMarked(t.Context(), calls)[1].text)
		ours := adopted(t, newFolder(t), newPerson(t, time.Second, true).request, batch.Options{})
		assert.Equal(t, "new", ours.schedule(t.Context(), calls)[1].text)
	})
}

// BenchmarkSchedulers reports toolbatch's time over that of each of the host's schedulers.
// The three take turns, so that a busy machine slows them alike.
func BenchmarkSchedulers(b *testing.B) {
	for _, response := range responses {
		b.Run(response.name, func(b *testing.B) {
			ours, marked, oneByOne := response.sessions(b)
			spent := map[*session]time.Duration{}
			for b.Loop() {
				for _, s := range []*session{ours, marked, oneByOne} {
					replies, took := timed(b.Context(), s, response.calls...)
					spent[s] += took
					for _, r := range replies {
						require.NoError(b, r.err)
					}
				}
			}
			b.ReportMetric(float64(spent[ours])/float64(b.N), "ns/op")
			b.ReportMetric(float64(spent[ours])/float64(spent[marked]), "x-marked-parallel")
			b.ReportMetric(float64(spent[ours])/float64(spent[oneByOne]), "x-one-by-one")
		})
	}
}
