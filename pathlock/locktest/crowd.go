package locktest

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/toolbatch/toolbatch/pathlock"
)

// crowd makes random requests at once, some of which give up at any moment.
func crowd(t *trial) {
	var inside pathlock.PathMutex // a grant that this would refuse is a wrong one
	group, ctx := errgroup.WithContext(context.Background())
	for i := range uint64(8) {
		l, random := []pathlock.Locker{t.a, t.b}[i%2], rand.New(rand.NewPCG(i, 1))
		group.Go(func() error {
			for range 40 {
				if err := visit(ctx, l, &inside, random); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		t.failf("%w", err)
	}
	t.hold(t.a, pathlock.Claim{Path: "/", Write: true})
}

func visit(ctx context.Context, l pathlock.Locker, inside *pathlock.PathMutex, random *rand.Rand) error {
	names := []string{"a", "b", "dir", "dir/a", "dir/b"}
	r := &request{claims: make([]pathlock.Claim, 1+random.IntN(3))}
	for i := range r.claims {
		r.claims[i] = pathlock.Claim{Path: base + names[random.IntN(len(names))], Write: random.IntN(2) == 0}
	}
	wait := patience
	if random.IntN(4) == 0 {
		wait = time.Duration(random.Int64N(int64(2 * time.Millisecond)))
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	lease, err := l.Acquire(ctx, r.claims...)
	if err != nil {
		if wait < patience && errors.Is(err, context.DeadlineExceeded) {
			return nil
		}
		return fmt.Errorf("%v failed: %w", r, err)
	}
	defer lease.Release()
	witness, ok := inside.TryAcquire(r.claims...)
	if !ok {
		return fmt.Errorf("%v was granted while a conflicting request held", r)
	}
	defer witness.Release()
	time.Sleep(100 * time.Microsecond)
	return nil
}
