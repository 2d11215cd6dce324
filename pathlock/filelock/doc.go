// Package filelock is a [pathlock.Locker] for the processes of one user on one
// machine. It needs no daemon and writes nothing in the workspace.
//
//	locker, err := filelock.Open("")
//	...
//	defer locker.Close()
//	executor, err := batch.New(dispatch, &batch.Options{Locker: locker})
//
// The processes append their requests to one journal, and each replays it into a
// [pathlock.PathMutex] of its own. So the rules are PathMutex's, and the journal's
// order is the order of arrival. A waiter polls it every 1 to 8 ms. The journal has
// no lock, so a process that is stopped at any moment holds up only the requests
// that conflict with its own. It is rewritten once it passes 64 KiB plus twice
// its live requests.
//
// Each Locker keeps a lock (flock, or LockFileEx on Windows) on an empty file of its
// own. The system drops that lock when the process dies, even by SIGKILL, and within
// about 0.1 s the others end its requests.
//
// The files are in /tmp/toolbatch-locks-UID, whatever TMPDIR says, with mode 0700. On
// Windows they are in toolbatch-locks in local application data, and inherit its
// access list. If someone removes them, Lockers make them again. Holders learn of
// their loss within about 0.1 s, and a new holder may start before that.
//
// The locks are advisory: they bind only processes that use them. A Locker runs
// on the real clock, so don't use one inside a [testing/synctest] bubble.
package filelock
