package pathlock_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

func ExamplePathMutex() {
	var locks pathlock.PathMutex
	ctx := context.Background()

	unlock, err := locks.RLock(ctx, "src")
	if err != nil {
		log.Fatal(err)
	}
	defer unlock()

	// The reader of the folder keeps writers off every file in it.
	ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	_, err = locks.Lock(ctx, "src/main.go")
	fmt.Println(err)
	// Output: context deadline exceeded
}

func ExamplePathMutex_Acquire() {
	var locks pathlock.PathMutex

	// A copy needs both files, and gets them together.
	lease, err := locks.Acquire(context.Background(),
		pathlock.Claim{Path: "from.txt"},
		pathlock.Claim{Path: "to.txt", Write: true})
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Release()

	for _, path := range []string{"from.txt", "to.txt"} {
		reader, ok := locks.TryAcquire(pathlock.Claim{Path: path})
		fmt.Println(path, "can be read:", ok)
		if ok {
			reader.Release()
		}
	}
	// Output:
	// from.txt can be read: true
	// to.txt can be read: false
}

func ExamplePathMutex_Reserve() {
	var locks pathlock.PathMutex
	first := locks.Reserve(pathlock.Claim{Path: "a", Write: true})
	second := locks.Reserve(pathlock.Claim{Path: "a", Write: true})
	defer second.Release()

	first.Release()
	<-second.Granted()
	fmt.Println("the second holds")
	// Output: the second holds
}
