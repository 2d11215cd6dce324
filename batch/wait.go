package batch

import (
	"fmt"
	"strconv"
	"strings"
)

// A Cause says why a call waits. Its value is one stable, lower-case word.
type Cause string

// The causes of a wait.
const (
	// CauseSegment is the segment before the call's own, under [Segments].
	CauseSegment Cause = "segment"
	// CauseSerial is the call before this one, under [Serial].
	CauseSerial Cause = "serial"
	// CauseKind is an earlier call where either of the two is a barrier, a delegate or a control.
	CauseKind Cause = "kind"
	// CausePath is an earlier call on an overlapping path, where either of the two writes.
	CausePath Cause = "path"
	// CauseSearch is an earlier call where one of the two searches and the other writes.
	CauseSearch Cause = "search"
	// CauseSettle is a delegate that has called [Started] and has not settled.
	CauseSettle Cause = "settle"
	// CauseInstructions is an earlier write to an instruction file.
	CauseInstructions Cause = "instructions"
	// CauseResponse is the end of the response.
	CauseResponse Cause = "response"
	// CauseLock is a path that another batch holds. With a Locker other than a
	// PathMutex it is reported for every request, since only the Locker knows.
	CauseLock Cause = "lock"
	// CauseSlot is the limit on running calls. With a Limiter other than a
	// semaphore.Weighted it is reported for every call that takes a slot.
	CauseSlot Cause = "slot"
	// CauseResource is an earlier call on the same resource, where either of the two writes.
	CauseResource Cause = "resource"
	// CausePrompt is the user: a prompt of [Ask], or the turn to open one or to run Options.Before.
	CausePrompt Cause = "prompt"
)

// A Wait is one reason for which a call cannot go on yet.
type Wait struct {
	Cause Cause
	// Path is the call's own resolved path for [CausePath], its first path or resource
	// for [CauseLock], and the resource for [CauseResource].
	Path string
	// Calls holds the indexes of the calls waited for, in order, if the cause is
	// in the batch. What those wait for in turn is left out. The slice is shared:
	// do not change it.
	Calls []int
}

// String describes the wait on one line, as in `#0, #2 (path "/ws/a")`.
func (w Wait) String() string {
	const most = 8
	why := string(w.Cause)
	if w.Path != "" {
		why += " " + strconv.Quote(w.Path)
	}
	if len(w.Calls) == 0 {
		return why
	}
	var calls []string
	for _, index := range w.Calls[:min(len(w.Calls), most)] {
		calls = append(calls, "#"+strconv.Itoa(index))
	}
	if more := len(w.Calls) - most; more > 0 {
		calls = append(calls, fmt.Sprint(more, " more"))
	}
	return fmt.Sprintf("%s (%s)", strings.Join(calls, ", "), why)
}
