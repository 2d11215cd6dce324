// Package oslock locks an open file against other open files, in this process or
// another. The system drops the lock when the process ends, however it ends.
package oslock
