// Package etcd is a [pathlock.Locker] for workers on several machines that
// share one volume.
//
//	locker, err := etcd.Open(ctx, client, "team-repo", "/mnt/repo", nil)
//	...
//	defer locker.Close()
//	executor, err := batch.New(dispatch, &batch.Options{Root: "/mnt/repo", Locker: locker})
//
// Each request is one key, tied to the Locker's etcd lease. Every Locker watches
// the keys of its workspace and replays them, in the order of their revisions,
// into a [pathlock.PathMutex] of its own. So the rules are PathMutex's, and a
// free lock costs one write.
//
// # A lock can be lost
//
// When a machine dies or is cut off, etcd ends its lease after [Options.TTL], and
// others get its paths. A Locker that cannot confirm its lease reports its locks
// lost a third of the TTL before that. The executor then cancels their calls,
// whose results wrap [pathlock.ErrLost].
//
// That is a warning, not a fence. A process that is paused for longer than the
// TTL, or a tool that ignores its context, can still write after the next holder
// has begun, and nothing in a file system refuses that write.
//
// # Running etcd
//
// Each lock adds two revisions to etcd's history. Turn on its automatic
// compaction (--auto-compaction-retention), or it will reach its quota.
//
// Set DialKeepAliveTime on the client, so that it notices a member that has
// silently gone. Without it, a Locker replaces a stalled watch only when a new
// request has gone unseen for a third of the TTL. A Locker renews its lease six
// times in a TTL.
package etcd
