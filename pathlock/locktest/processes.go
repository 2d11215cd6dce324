package locktest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

const (
	editors, edits = 8, 200

	envRole    = "LOCKTEST_ROLE"
	envAddress = "LOCKTEST_ADDRESS"
	envCounter = "LOCKTEST_COUNTER"
	says       = "locktest: "
)

// TestProcesses checks a Locker across real processes. Eight of them each make
// 200 read-modify-write edits to one file. Midway a ninth, which holds that file,
// is killed. No edit may be lost, an unrelated path must not wait, and the dead
// holder's claim must come free within the given time.
//
// The children are copies of the test binary that run the calling test again,
// so call TestProcesses first in a top-level test. setup runs in the parent
// only: it starts what the Locker needs, and returns an address for it. open
// runs in every process, and returns a Locker for that address.
func TestProcesses(t *testing.T, within time.Duration, setup func() (address string), open func(address string) pathlock.Locker) {
	t.Helper()
	if role := os.Getenv(envRole); role != "" {
		play(t, role, open(os.Getenv(envAddress)), os.Getenv(envCounter))
		t.SkipNow() // the rest of the calling test is the parent's
	}
	address, counter := setup(), filepath.Join(t.TempDir(), "counter")
	must(t, os.WriteFile(counter, []byte("0"), 0o600))
	locker := open(address)
	spawn := func(role string) *child {
		return startChild(t, envRole+"="+role, envAddress+"="+address, envCounter+"="+counter)
	}
	var crew []*child
	for range editors {
		crew = append(crew, spawn("editor"))
	}
	victim := spawn("victim")
	for _, c := range append(crew, victim) {
		c.expect("ready")
	}
	for _, c := range crew {
		c.proceed()
	}
	// The editors stop short of the end until the victim holds, so it dies midway.
	crew[0].expect("editing")
	victim.proceed()
	victim.expect("holding")
	for _, c := range crew {
		c.proceed()
	}

	take := func(rule string, wait time.Duration, claim pathlock.Claim) {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		defer cancel()
		lease, err := locker.Acquire(ctx, claim)
		if err != nil {
			t.Fatalf("locktest: broken rule %q: %v", rule, err)
		}
		lease.Release()
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*pause)
	defer cancel()
	if lease, err := locker.Acquire(ctx, read("counter")); err == nil {
		lease.Release()
		t.Fatalf("locktest: broken rule %q: granted a path that another process holds", exclusionRule)
	}
	take(unrelatedRule, patience, write("unrelated"))
	must(t, victim.cmd.Process.Kill())
	killed := time.Now()
	take("a dead holder's claims come free", within, write("counter"))
	t.Logf("the killed holder's claim came free in %v", time.Since(killed))

	for _, c := range crew {
		c.expect("done")
	}
	if got := count(t, counter); got != editors*edits {
		t.Fatalf("locktest: broken rule %q: %d of %d edits are in the file", exclusionRule, got, editors*edits)
	}
	for _, c := range crew {
		must(t, c.cmd.Wait())
	}
}

// play is the life of a child.
func play(t *testing.T, role string, locker pathlock.Locker, counter string) {
	await := func() {
		_, err := os.Stdin.Read(make([]byte, 1))
		must(t, err)
	}
	lock := func() pathlock.Lease {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		lease, err := locker.Acquire(ctx, write("counter"))
		must(t, err)
		return lease
	}
	fmt.Println(says + "ready")
	await()
	if role == "victim" {
		defer lock().Release()
		fmt.Println(says + "holding")
		await()
		return
	}
	for i := range edits {
		switch i {
		case edits / 4:
			fmt.Println(says + "editing")
		case edits * 3 / 4:
			await()
		}
		lease := lock()
		must(t, os.WriteFile(counter, []byte(strconv.Itoa(count(t, counter)+1)), 0o600))
		lease.Release()
	}
	fmt.Println(says + "done")
}

func count(t *testing.T, counter string) int {
	text, err := os.ReadFile(counter)
	must(t, err)
	n, err := strconv.Atoi(string(text))
	if err != nil {
		t.Fatalf("locktest: broken rule %q: read %q in the middle of another's write", exclusionRule, text)
	}
	return n
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal("locktest:", err)
	}
}
