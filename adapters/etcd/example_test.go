package etcd_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/toolbatch/toolbatch/adapters/etcd"
	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/pathlock"
)

// Two workers have one volume at different mount points. While the first edits
// a file, the second cannot.
func Example() {
	ctx := context.Background()
	endpoint, stop := localEtcd() // or your own cluster
	defer stop()
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{endpoint}})
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	there, err := etcd.Open(ctx, client, "team-repo", "/mnt/repo", &etcd.Options{RemoteRoot: true})
	if err != nil {
		log.Fatal(err)
	}
	defer there.Close()
	editing, err := there.Acquire(ctx, pathlock.Claim{Path: "/mnt/repo/notes.txt", Write: true})
	if err != nil {
		log.Fatal(err)
	}

	here, err := etcd.Open(ctx, client, "team-repo", ".", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer here.Close()
	dispatch := func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{Text: "edited"}, nil }
	executor, err := batch.New(dispatch, &batch.Options{Root: ".", Locker: here, LockTimeout: time.Second})
	if err != nil {
		log.Fatal(err)
	}
	calls := []batch.Call{{ID: "1", Name: "Edit", Args: []byte(`{"file_path":"notes.txt"}`)}}

	fmt.Println("locked:", errors.Is(executor.Run(ctx, calls)[0].Err, batch.ErrLockTimeout))
	editing.Release()
	fmt.Println(executor.Run(ctx, calls)[0].Output.Text)
	// Output:
	// locked: true
	// edited
}

func localEtcd() (endpoint string, stop func()) {
	dir, err := os.MkdirTemp("", "etcd")
	if err != nil {
		log.Fatal(err)
	}
	member, err := startEtcd(dir)
	if err != nil {
		log.Fatal(err)
	}
	return member.Clients[0].Addr().String(), func() {
		member.Close()
		os.RemoveAll(dir)
	}
}
