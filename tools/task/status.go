package task

import (
	"context"
	"fmt"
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
