package task

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

const maxDescription = 200 // characters that a Status keeps

// A State says how far a delegate has come.
type State string

// The states of a delegate. In all but Running it has settled: its calls and
// its own delegates have ended.
const (
	Running   State = "running"
	Completed State = "completed"
	Failed    State = "failed"
	Stopped   State = "stopped"
)

// A Status is a snapshot of one delegate. The Output.Value of each of the four
// tools is a []Status.
type Status struct {
	ID, Kind, Description string
	State                 State
	// Report is what [Options.Run] returned, cut to the limit.
	Report string
	// Err is Run's error, or a [*batch.PanicError].
	Err error
}

// String describes the delegate on one line.
func (s Status) String() string {
	return fmt.Sprintf("%s (%s, %q): %s", s.ID, s.Kind, s.Description, s.State)
}

// withReport indents the report, so that none of its lines can pass for another delegate's status.
func (s Status) withReport(limit int) string {
	body := s.Report
	if s.Err != nil && (s.State != Stopped || s.Err != context.Canceled) { //nolint:errorlint // a wrapped one says more
		body += "\nError: " + cut(fmt.Sprint(s.Err), limit)
	}
	body = strings.Trim(body, "\r\n")
	if body == "" && s.State == Completed {
		body = "[No report.]"
	}
	if body == "" {
		return s.String()
	}
	return s.String() + indent.Replace("\n"+body)
}

var indent = strings.NewReplacer("\r\n", "\n  ", "\r", "\n  ", "\n", "\n  ")

// cut keeps the first limit characters of text, and marks a cut.
func cut(text string, limit int) string {
	count := 0
	for i := range text {
		if count == limit {
			return fmt.Sprintf("%s\n[Cut at %d characters.]", text[:i], limit)
		}
		count++
	}
	return text
}

// statuses and countSettled read records, so their callers hold the team's mutex.
func statuses(delegates []*delegate) []Status {
	all := make([]Status, len(delegates))
	for i, d := range delegates {
		all[i] = d.Status
	}
	return all
}

func countSettled(delegates []*delegate) (n int) {
	for _, d := range delegates {
		if d.State != Running {
			n++
		}
	}
	return n
}

// findLocked returns m's delegates with the given ids or, without ids, those that match.
func (m *member) findLocked(ids []string, match func(*delegate) bool) ([]*delegate, error) {
	if len(ids) == 0 {
		return slices.DeleteFunc(slices.Clone(m.delegates), func(d *delegate) bool { return !match(d) }), nil
	}
	var found []*delegate
	for _, id := range ids {
		i := slices.IndexFunc(m.delegates, func(d *delegate) bool { return d.ID == id })
		if i < 0 {
			return nil, fmt.Errorf("you have no task %.100q; TaskList shows those that are running and the last %d that settled", id, m.team.opts.MaxSettled)
		}
		if !slices.Contains(found, m.delegates[i]) {
			found = append(found, m.delegates[i])
		}
	}
	return found, nil
}
