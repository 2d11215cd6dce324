package filelock_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
	"github.com/toolbatch/toolbatch/pathlock/filelock"
)

func Example() {
	// Real programs pass "" to Open, and so meet in the user's own folder.
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	// These two could be in different processes.
	var lockers [2]*filelock.Locker
	for i := range lockers {
		if lockers[i], err = filelock.Open(dir); err != nil {
			log.Fatal(err)
		}
		defer lockers[i].Close()
	}

	lease, err := lockers[0].Acquire(context.Background(), pathlock.Claim{Path: "/ws/src", Write: true})
	if err != nil {
		log.Fatal(err)
	}
	defer lease.Release()

	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Millisecond)
	defer cancel()
	_, err = lockers[1].Acquire(ctx, pathlock.Claim{Path: "/ws/src/main.go"})
	fmt.Println("the reader had to wait:", errors.Is(err, context.DeadlineExceeded))
	// Output: the reader had to wait: true
}
