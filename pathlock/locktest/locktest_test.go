package locktest_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/pathlock/locktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ExampleTestLocker() {
	var locks pathlock.PathMutex
	fmt.Println(locktest.TestLocker(&locks, &locks))
	// Output: <nil>
}

type (
	claim   = pathlock.Claim
	lease   = pathlock.Lease
	acquire func(context.Context, ...claim) (lease, error)
)

func (f acquire) Acquire(ctx context.Context, claims ...claim) (lease, error) {
	return f(ctx, claims...)
}

type release func()

func (f release) Release()            { f() }
func (release) Lost() <-chan struct{} { return nil }

func TestSlowLockerConforms(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m pathlock.PathMutex
		slow := acquire(func(ctx context.Context, claims ...claim) (lease, error) {
			time.Sleep(200 * time.Millisecond)
			return m.Acquire(ctx, claims...)
		})
		require.NoError(t, locktest.TestLocker(&m, slow))
	})
}

func TestEachBrokenLockerIsCaughtByItsRule(t *testing.T) {
	rewrite := func(change func(claim) claim) func(*pathlock.PathMutex) acquire {
		return func(m *pathlock.PathMutex) acquire {
			return func(ctx context.Context, claims ...claim) (lease, error) {
				claims = slices.Clone(claims)
				for i := range claims {
					claims[i] = change(claims[i])
				}
				return m.Acquire(ctx, claims...)
			}
		}
	}
	stateless := func(f func(context.Context, *pathlock.PathMutex, []claim) (lease, error)) func(*pathlock.PathMutex) acquire {
		return func(m *pathlock.PathMutex) acquire {
			return func(ctx context.Context, claims ...claim) (lease, error) { return f(ctx, m, claims) }
		}
	}
	for _, c := range []struct {
		fault, rule string
		build       func(*pathlock.PathMutex) acquire
	}{
		{"one global lock", "unrelated requests never wait", rewrite(func(c claim) claim { return claim{Write: c.Write} })},
		{"text prefixes", "unrelated requests never wait", rewrite(func(c claim) claim {
			return claim{Path: strings.Join(strings.Split(c.Path, ""), "/"), Write: c.Write}
		})},
		{"no shared mode", "readers share", rewrite(func(c claim) claim { return claim{Path: c.Path, Write: true} })},
		{"no subtrees", "a path covers all below it", rewrite(func(c claim) claim {
			return claim{Path: strings.ReplaceAll(c.Path, "/", "|"), Write: c.Write}
		})},
		{"dots are names", "a name has many spellings", rewrite(func(c claim) claim {
			return claim{Path: strings.ReplaceAll(c.Path, ".", "_"), Write: c.Write}
		})},
		{"reads are not locked", "conflicting requests never hold together", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			return m.Acquire(ctx, slices.DeleteFunc(slices.Clone(claims), func(c claim) bool { return !c.Write })...)
		})},
		{"first claim only", "all claims are granted at once", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			return m.Acquire(ctx, claims[:min(1, len(claims))]...)
		})},
		{"one claim at a time", "a request never waits for itself", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			var held []lease
			all := release(func() {
				for _, l := range held {
					l.Release()
				}
			})
			for _, c := range claims {
				l, err := m.Acquire(ctx, c)
				if err != nil {
					all()
					return nil, err
				}
				held = append(held, l)
			}
			return all, nil
		})},
		{"deaf to the context", "waiting ends with the context", stateless(func(_ context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
			defer cancel()
			return m.Acquire(ctx, claims...)
		})},
		{"hides the context's error", "waiting ends with the context", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			if l, err := m.Acquire(ctx, claims...); err == nil {
				return l, nil
			}
			return nil, errors.New("no lock")
		})},
		{"lease ends with the context", "a lease outlives its context", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			l, err := m.Acquire(ctx, claims...)
			if err == nil {
				context.AfterFunc(ctx, l.Release)
			}
			return l, err
		})},
		{"sorts in place", "the claims slice stays the caller's", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			slices.SortFunc(claims, func(a, b claim) int { return strings.Compare(a.Path, b.Path) })
			return m.Acquire(ctx, claims...)
		})},
		{"polls", "first come, first served", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				if l, ok := m.TryAcquire(claims...); ok {
					return l, nil
				}
			}
			return nil, ctx.Err()
		})},
		{"forgets claims on giving up", "a failed request leaves nothing behind", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			l, err := m.Acquire(ctx, claims...)
			if err != nil && len(claims) > 1 {
				m.Reserve(claims[1:]...)
			}
			return l, err
		})},
		{"releases by name", "only the first Release counts", func(m *pathlock.PathMutex) acquire {
			var writers sync.Map
			return func(ctx context.Context, claims ...claim) (lease, error) {
				l, err := m.Acquire(ctx, claims...)
				if err != nil || len(claims) != 1 || !claims[0].Write {
					return l, err
				}
				name := claims[0].Path
				writers.Store(name, l)
				return release(func() {
					latest, _ := writers.Load(name)
					latest.(lease).Release()
				}), nil
			}
		}},
		{"grants on a late timeout", "safe for concurrent use", stateless(func(ctx context.Context, m *pathlock.PathMutex, claims []claim) (lease, error) {
			l, err := m.Acquire(ctx, claims...)
			if errors.Is(err, context.DeadlineExceeded) && len(claims) > 1 {
				return release(func() {}), nil
			}
			return l, err
		})},
	} {
		t.Run(c.fault, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				broken := c.build(new(pathlock.PathMutex))
				require.ErrorContains(t, locktest.TestLocker(broken, broken), c.rule)
			})
		})
	}
}

func TestLockerThatEachProcessHasToItselfIsCaught(t *testing.T) {
	if os.Getenv("LOCKTEST_EXPECT_FAILURE") != "" {
		locktest.TestProcesses(t, time.Second, func() string { return "" },
			func(string) pathlock.Locker { return new(pathlock.PathMutex) })
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), "LOCKTEST_EXPECT_FAILURE=1")
	output, err := cmd.CombinedOutput()
	require.Error(t, err)
	require.Contains(t, string(output), "conflicting requests never hold together")
}
