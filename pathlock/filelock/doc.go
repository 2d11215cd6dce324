// Package filelock is a [pathlock.Locker] for the processes of one user on one
// machine. It needs no daemon and writes nothing in the workspace.
//
//	locker, err := filelock.Open("")
//	...
//	defer locker.Close()
//	executor, err := batch.New(dispatch, &batch.Options{Locker: locker})
//
// The processes append their requests to one journal, under a file lock of the
// operating system, and each replays it into a [pathlock.PathMutex] of its own.
// So the rules are PathMutex's, and the journal's order is the order of arrival.
// Each Locker also keeps a lock on a file of its own. The system drops that lock
// when the process dies, and the others then end its requests.
//
// The locks are advisory: they bind only processes that use them. A stopped
// process keeps what it holds. A Locker runs on the real clock, so don't use one
// inside a [testing/synctest] bubble.
package filelock
