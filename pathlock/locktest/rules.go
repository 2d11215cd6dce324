package locktest

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

func unrelated(t *trial) {
	t.hold(t.a, write("dir/a"))
	for _, name := range []string{"dir/b", "dir/ab", "dir/a.txt", "di", "other/a"} {
		t.hold(t.b, write(name))
	}
	// Nor does a waiter hold up what it has no conflict with.
	t.start(context.Background(), t.b, write("dir/a"))
	time.Sleep(t.pause)
	t.hold(t.b, write("dir/c"))
}

func readersShare(t *trial) {
	t.hold(t.a, read("dir/a"))
	t.hold(t.a, read("dir/a"))
	t.hold(t.b, read("dir/a"))
	t.hold(t.b, read("dir"))
}

func ownOverlap(t *trial) {
	t.hold(t.a, read("dir"), write("dir/a"), write("dir/a"), read("dir/a"), write("dir"))
	t.hold(t.b)
}

func cancellation(t *trial) {
	t.hold(t.a, write("a"))
	ctx, cancel := context.WithTimeout(context.Background(), t.pause)
	defer cancel()
	t.fails(t.start(ctx, t.b, write("a")), context.DeadlineExceeded)

	ctx, cancel = context.WithCancel(context.Background())
	cancel()
	t.fails(t.start(ctx, t.b, write("free")), context.Canceled)
}

func (t *trial) fails(r *request, want error) {
	if !closes(r.done) {
		t.failf("%v still waits %v after its context ended", r, patience)
	}
	if r.err == nil {
		t.failf("%v was granted, but had to end with %q", r, want.Error())
	}
	if !errors.Is(r.err, want) {
		t.failf("%v returned an error that does not wrap %q: %w", r, want.Error(), r.err)
	}
}

func exclusion(t *trial) {
	for _, l := range []pathlock.Locker{t.a, t.b} {
		t.excludes(l, write("a"), write("a"))
		t.excludes(l, write("a"), read("a"))
		t.excludes(l, read("a"), write("a"))
	}
	first, second := t.hold(t.a, read("a")), t.hold(t.b, read("a"))
	writer := t.queue(t.b, first, write("a"))
	t.release(second)
	t.waiting(writer, first)
	t.handOver(first, writer)

	for _, name := range []string{"two words", "line\nbreak", `"quoted"`, "日本語", "\xff"} {
		t.excludes(t.b, write(name), write(name))
	}
}

func subtrees(t *trial) {
	for _, pair := range [][2]pathlock.Claim{
		{write("dir"), read("dir/a")},
		{read("dir"), write("dir/a/b/c")},
		{{Path: "/"}, write("a")},
	} {
		holder := t.hold(t.a, pair[1])
		// A claim on the top leaves no unrelated path to write, so only time is given.
		ctx, cancel := context.WithTimeout(context.Background(), 4*t.pause)
		t.fails(t.start(ctx, t.b, pair[0]), context.DeadlineExceeded)
		cancel()
		t.release(holder)
		if pair[0].Path != "/" {
			t.excludes(t.b, pair[0], pair[1])
			t.excludes(t.b, pair[1], pair[0])
		}
	}
}

func spellings(t *trial) {
	for _, path := range []string{base + "dir/a/", base + "dir//./a", base + "x/../dir/a", base[1:] + "dir/a"} {
		t.excludes(t.b, write("dir/a"), pathlock.Claim{Path: path})
	}
}

func atomic(t *trial) {
	holder := t.hold(t.a, write("b"))
	both := t.queue(t.b, holder, write("a"), write("b"), read("c"))
	t.release(holder)
	t.granted(both)
	t.release(t.hold(t.a, read("c")))
	t.handOver(both, t.queue(t.a, both, read("a")), t.queue(t.a, both, read("b")), t.queue(t.a, both, write("c")))
}

func outlivesContext(t *trial) {
	holder := t.hold(t.a, write("a"))
	holder.cancel()
	t.handOver(holder, t.queue(t.b, holder, write("a")))
}

func releaseTwice(t *trial) {
	first := t.hold(t.a, write("a"))
	t.release(first)
	second := t.hold(t.a, write("a"))
	first.lease.Release()
	t.handOver(second, t.queue(t.b, second, write("a")))
}

func claimsSlice(t *trial) {
	claims := []pathlock.Claim{write("b/"), write("a")}
	holder := t.hold(t.a, claims...)
	if !slices.Equal(claims, holder.claims) {
		t.failf("Acquire changed %v to %v", holder, &request{claims: claims})
	}
	claims[0], claims[1] = read("x"), read("y")
	t.handOver(holder, t.queue(t.b, holder, write("a")))
}

func fairness(t *trial) {
	// Each conflicts with the one before it, though some not with the holder.
	line := []*request{t.hold(t.a, read("dir/a"))}
	for i, claims := range [][]pathlock.Claim{
		{write("dir/a")},
		{read("dir/a")},
		{write("dir"), write("b")},
		{write("b")},
		{write("b")},
		{write("b")},
		{write("b")},
	} {
		l := []pathlock.Locker{t.b, t.b, t.a}[i%3]
		line = append(line, t.queue(l, line[i], claims...))
	}
	for ; len(line) > 2; line = line[1:] {
		t.release(line[0])
		t.granted(line[1])
		t.waiting(line[2], line[1])
	}
	t.handOver(line[0], line[1])
}

func givingUp(t *trial) {
	holder := t.hold(t.a, read("a"))
	quitter := t.queue(t.b, holder, write("a"), write("b"))
	reader := t.queue(t.a, quitter, read("a"))
	writer := t.queue(t.a, holder, write("a"))
	quitter.cancel()
	t.fails(quitter, context.Canceled)
	t.hold(t.a, write("b"))
	t.granted(reader)
	t.release(reader)
	t.waiting(writer, holder)
	t.handOver(holder, writer)
}
