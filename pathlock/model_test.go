package pathlock

import (
	"context"
	"flag"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	// A default only: the command line is parsed later.
	if err := flag.Set("rapid.seed", "1"); err != nil {
		os.Exit(2)
	}
	goleak.VerifyTestMain(m)
}

// modelConflict is the conflict rule, pair by pair, for names like "/a/b".
func modelConflict(a, b []Claim) bool {
	for _, x := range a {
		for _, y := range b {
			overlap := strings.HasPrefix(x.Path+"/", y.Path+"/") || strings.HasPrefix(y.Path+"/", x.Path+"/")
			if overlap && (x.Write || y.Write) {
				return true
			}
		}
	}
	return false
}

var someClaims = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) Claim {
	// rapid favours small numbers, and a claim on the top hides all others.
	depth := rapid.SampledFrom([]int{2, 3, 1, 2, 3, 4, 0}).Draw(t, "depth")
	parts := rapid.SliceOfN(rapid.SampledFrom([]string{"/a", "/ab", "/b"}), depth, depth).Draw(t, "parts")
	return Claim{Path: strings.Join(parts, ""), Write: rapid.Bool().Draw(t, "write")}
}), 0, 3)

// An attempt is one request. Its lease and err may be read after synctest.Wait.
type attempt struct {
	claims []Claim
	cancel context.CancelFunc
	lease  Lease
	err    error
}

func start(m *PathMutex, claims ...Claim) *attempt {
	ctx, cancel := context.WithCancel(context.Background())
	a := &attempt{claims: claims, cancel: cancel}
	go func() { a.lease, a.err = m.Acquire(ctx, claims...) }()
	synctest.Wait()
	return a
}

func (a *attempt) end() {
	held := a.lease
	a.cancel()
	if held != nil {
		held.Release()
	}
	synctest.Wait()
}

func blockedBy(earlier []*attempt, claims []Claim) bool {
	return slices.ContainsFunc(earlier, func(a *attempt) bool { return modelConflict(a.claims, claims) })
}

// The model is a list in order of arrival: a request holds exactly when nothing
// before it conflicts. That is exclusion, fairness and independence in one.
func TestPathMutexGrantsExactlyWhatTheModelGrants(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			var m PathMutex
			var line []*attempt
			t.Cleanup(func() {
				for _, a := range line {
					a.cancel()
				}
			})
			for range 150 {
				switch step := rapid.IntRange(0, 4).Draw(t, "step"); {
				case step < 2 && len(line) > 0:
					i := rapid.IntRange(0, len(line)-1).Draw(t, "end")
					a := line[i]
					line = slices.Delete(line, i, i+1)
					a.end()
					require.NotEqual(t, a.lease == nil, a.err == nil)
				case step == 2:
					claims := someClaims.Draw(t, "try")
					lease, ok := m.TryAcquire(claims...)
					require.Equal(t, !blockedBy(line, claims), ok)
					if ok {
						line = append(line, &attempt{claims: claims, cancel: func() {}, lease: lease})
					}
				default:
					line = append(line, start(&m, someClaims.Draw(t, "acquire")...))
				}
				for i, a := range line {
					require.Equal(t, !blockedBy(line[:i], a.claims), a.lease != nil, "request %d holds: %v", i, a.claims)
				}
			}
			for _, a := range line {
				a.end()
			}
			require.Zero(t, m.table.top, "an idle mutex keeps nothing")
		})
	})
}

func TestConflictAgreesWithTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			a, b := someClaims.Draw(t, "a"), someClaims.Draw(t, "b")
			require.Equal(t, modelConflict(a, b), Conflict(a, b))
		}
	})
}
