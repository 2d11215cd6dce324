// Package save creates, replaces and removes files so that nothing is lost to
// another process, a full disk or a crash.
//
// [Open] takes the operating system's lock on the file itself, so it excludes
// every process and every hard link with no set-up. A save usually puts a new
// file in the old one's place, so whoever gets a lock checks that the name still
// leads to the locked file, and starts again if it does not. A file that does
// not exist has nothing to lock: [Create] fails if another got there first.
//
// New content goes into a draft, which takes the file's name in one step. On
// Linux a draft has no name until that moment. Elsewhere it has a temporary one.
// Drafts are locked too, so one that is not has lost its process, and a later
// save in the folder removes it.
//
// A file is overwritten in place if it has hard links, or if its folder, its
// owner or a mount keeps a draft from standing in for it. A backup is synced
// first. If the process dies, the next Open or [OpenToRead], under any of the
// file's names, finds the backup and puts the old content back, unless somebody
// has changed the file since.
//
// A commit of several files first records what it will do, with their old
// content. If the process dies, [Recover] leaves them all old or all new.
//
// A context ends the wait for a lock. After that a save runs to its end.
package save
