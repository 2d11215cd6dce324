package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

const round = 50 * time.Millisecond

func newFolder(t testing.TB) *os.Root {
	folder, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { folder.Close() })
	for _, name := range []string{"a", "b"} {
		require.NoError(t, folder.WriteFile(name, []byte("old"), 0o644))
	}
	return folder
}

func adopted(t testing.TB, folder *os.Root, permissions permissionService, opts batch.Options) *session {
	s := newSession(t.Name(), folder, permissions)
	require.NoError(t, adopt(s, opts))
	return s
}

func content(t *testing.T, folder *os.Root, name string) string {
	data, err := folder.ReadFile(name)
	require.NoError(t, err)
	return string(data)
}

func edit(path, text string) toolCall {
	return call("edit", fmt.Sprintf(`{"path":%q,"old":"old","new":%q}`, path, text))
}

func fetch(url string) toolCall { return call("fetch", fmt.Sprintf(`{"url":%q}`, url)) }

func timed(ctx context.Context, s *session, calls ...toolCall) ([]reply, time.Duration) {
	began := time.Now()
	replies := s.schedule(ctx, calls)
	return replies, time.Since(began)
}

// A person answers each question in the same way, after a while.
type person struct {
	dialog
	mu    sync.Mutex
	asked []string
}

func newPerson(t *testing.T, thinks time.Duration, yes bool) *person {
	p := new(person)
	p.user = func(question string) bool {
		p.mu.Lock()
		p.asked = append(p.asked, question)
		p.mu.Unlock()
		select {
		case <-time.After(thinks):
		case <-t.Context().Done():
		}
		return yes
	}
	return p
}

// withAndWithoutAsk runs test on a session with the wrapper, and on one that has only the declarations.
func withAndWithoutAsk(t *testing.T, thinks time.Duration, test func(t *testing.T, a *session, wrapped bool)) {
	for name, wrapped := range map[string]bool{"with Ask": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				user := newPerson(t, thinks, true)
				a := adopted(t, newFolder(t), user.request, batch.Options{})
				if !wrapped {
					a.permissions = user.request
				}
				test(t, a, wrapped)
			})
		})
	}
}

func TestTheProgram(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(&out))
		for _, want := range []string{"A took 50ms", "B took 50ms", "changed while the user was being asked", "A view     milk, eggs"} {
			assert.Contains(t, out.String(), want)
		}
	})
}

func TestACancelAtAPromptReturnsAtOnceAndWritesNothing(t *testing.T) {
	withAndWithoutAsk(t, 2*time.Second, func(t *testing.T, a *session, _ bool) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		replies, took := timed(ctx, a, edit("a", "new"))
		assert.Equal(t, time.Second, took)
		assert.ErrorIs(t, replies[0].err, context.DeadlineExceeded)
		time.Sleep(time.Minute) // the yes comes
		assert.Equal(t, "old", content(t, a.folder, "a"))
	})
}

func TestASessionAtAPromptStallsNoOther(t *testing.T) {
	withAndWithoutAsk(t, time.Hour, func(t *testing.T, a *session, wrapped bool) {
		var sessions sync.WaitGroup
		defer sessions.Wait()
		sessions.Go(func() { assert.NoError(t, a.schedule(t.Context(), []toolCall{edit("a", "new")})[0].err) })
		time.Sleep(time.Second)

		most := round + time.Second
		if wrapped {
			most = round
			_, took := timed(t.Context(), adopted(t, a.folder, allowAll, batch.Options{}), call("view", `{"path":"a"}`))
			assert.Equal(t, round, took, "even on the file of the prompt")
		}
		b := adopted(t, a.folder, allowAll, batch.Options{})
		sessions.Go(func() {
			replies, took := timed(t.Context(), b, call("grep", `{"pattern":"old"}`))
			assert.Contains(t, replies[0].text, "a")
			assert.NoError(t, replies[0].err)
			assert.LessOrEqual(t, took, most)
		})
		synctest.Wait()
		// A third session's write waits for the search, and never for the prompt.
		replies, took := timed(t.Context(), adopted(t, a.folder, allowAll, batch.Options{}), edit("b", "new"))
		assert.NoError(t, replies[0].err)
		assert.LessOrEqual(t, took, most+round)
	})
}

func TestAnEditMadeDuringAPromptStays(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		folder := newFolder(t)
		a, b := adopted(t, folder, newPerson(t, time.Minute, true).request, batch.Options{}), adopted(t, folder, allowAll, batch.Options{})
		time.AfterFunc(time.Second, func() { assert.NoError(t, b.schedule(t.Context(), []toolCall{edit("a", "by B")})[0].err) })
		assert.ErrorContains(t, a.schedule(t.Context(), []toolCall{edit("a", "by A")})[0].err, "changed while the user was being asked")
		assert.Equal(t, "by B", content(t, folder, "a"))
	})
}

func TestPromptsShareTheDialogInSourceOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		user := newPerson(t, time.Second, true)
		s := adopted(t, newFolder(t), user.request, batch.Options{})
		replies, took := timed(t.Context(), s, fetch("1"), fetch("2"), call("agent", `{"calls":[{"name":"fetch","input":{"url":"3"}}]}`))
		assert.Equal(t, round+3*time.Second, took)
		assert.ElementsMatch(t, []string{"fetch 1", "fetch 2", "fetch 3"}, user.asked)
		for _, r := range replies {
			assert.NoError(t, r.err)
		}

		user.asked = nil
		s.schedule(t.Context(), []toolCall{fetch("1"), fetch("2"), fetch("3")})
		assert.Equal(t, []string{"fetch 1", "fetch 2", "fetch 3"}, user.asked)
	})
}

func TestTheHostsOwnOverlapLosesAPrompt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSession("A", newFolder(t), newPerson(t, time.Second, true).request)
		s.schedule = s.overlapMarked
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		_, took := timed(ctx, s, fetch("1"), fetch("2"))
		assert.Equal(t, time.Hour, took)
	})
}

func TestAfterADenialALaterWriteIsNotAskedAndDoesNotWrite(t *testing.T) {
	for _, policy := range []batch.Policy{batch.Segments, batch.Paths} {
		synctest.Test(t, func(t *testing.T) {
			user := newPerson(t, time.Second, false)
			s := adopted(t, newFolder(t), user.request, batch.Options{Policy: policy})
			replies := s.schedule(t.Context(), []toolCall{edit("a", "new"), edit("b", "new")})
			assert.ErrorIs(t, replies[0].err, errDenied)
			assert.ErrorIs(t, replies[1].err, batch.ErrStopped)
			assert.Equal(t, []string{"edit a: -old +new"}, user.asked)
			assert.Equal(t, "old", content(t, s.folder, "b"))
		})
	}
}

func TestAToolThatIgnoresItsTimeoutIsAbandoned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := adopted(t, newFolder(t), allowAll, batch.Options{Timeout: 10 * time.Second})
		s.latency = time.Hour
		replies, took := timed(t.Context(), s, call("make", `{}`))
		assert.Equal(t, 15*time.Second, took)
		assert.ErrorIs(t, replies[0].err, batch.ErrTimeout)
		assert.Contains(t, replies[0].text, "abandoned")
		time.Sleep(time.Hour)
	})
}

func TestLongResultsStayWithinTheBudget(t *testing.T) {
	for size, views := range map[int]int{130_000: 10, 5 << 20: 1} {
		synctest.Test(t, func(t *testing.T) {
			s := adopted(t, newFolder(t), allowAll, batch.Options{})
			require.NoError(t, s.folder.WriteFile("log", []byte("start"+strings.Repeat(".", size)+"end"), 0o644))
			var calls []toolCall
			for range views {
				calls = append(calls, call("view", `{"path":"log"}`))
			}
			total := 0
			for _, r := range s.schedule(t.Context(), calls) {
				assert.True(t, strings.HasPrefix(r.text, "start") && strings.HasSuffix(r.text, "end"))
				total += len(r.text)
			}
			assert.InDelta(t, 200_000, total, float64(80*views))
		})
	}
}

func TestOutputIsShownWhileTheToolWorks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, shown := time.Now(), map[string]time.Duration{}
		s := adopted(t, newFolder(t), allowAll, batch.Options{OnEvent: func(e batch.Event) {
			if e.Type == batch.EventProgress {
				shown[e.Text] = time.Since(began)
			}
		}})
		s.show = batch.Progress
		s.schedule(t.Context(), []toolCall{call("make", `{}`)})
		assert.Equal(t, map[string]time.Duration{"compiling\n": 0, "linking\n": round / 2}, shown)
	})
}
