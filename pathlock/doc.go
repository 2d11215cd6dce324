// Package pathlock locks paths in a tree: many readers or one writer for a file,
// or for a folder and all that is in it.
//
// [PathMutex] is a [sync.RWMutex] taken four steps further:
//
//   - There is a lock for every name, and an idle name takes no memory.
//   - A name covers the names below it. A reader of "src" keeps a writer off
//     "src/main.go", and not off "src2".
//   - A request can claim several paths, and gets all or none, so two requests
//     cannot deadlock by taking them in different orders.
//   - Waiting is fair and ends with the context. Conflicting requests are granted
//     in the order they came, and unrelated ones never wait for each other.
//
// A claim joins a queue at each element of its path, under one short mutex, and
// then waits only for earlier requests, so no cycle can form. Only the heads of a
// queue's lines are compared, so a request costs by the depth of its paths and not
// by the number of waiters. Waits are on channels, which [testing/synctest] sees.
//
// Names are compared as text. To give one file one name however it is spelled,
// resolve and fold it first with package preflight, as package batch does.
//
// [Locker] is the same contract as an interface. Package filelock implements it
// for the processes of one machine, and the adapters/etcd module for several
// machines. Package locktest checks an implementation of your own.
package pathlock
