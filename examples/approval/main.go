// Command approval shows a service that asks a person before it deploys, and holds
// nothing while that person thinks.
//
// It starts the service on loopback, begins a batch that pauses, kills the service,
// starts it again, and approves with a double click. To play the person yourself:
//
//	go run ./examples/approval -serve DIR
//	curl -X POST URL/batches/first
//	curl -X POST URL/batches/first/calls/1/yes    # or /no
//
// The service is in service.go. It has no login, so it runs one fixed response.
package main

import (
	"flag"
	"log"
	"os"
)

func main() {
	log.SetFlags(0)
	dir := flag.String("serve", "", "only run the service, with its files in this `folder`")
	flag.Parse()
	if *dir != "" {
		log.Fatal(serve(*dir, os.Stdout))
	}
	if err := demo(os.Stdout); err != nil {
		log.Fatal(err)
	}
}
