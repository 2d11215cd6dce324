package script

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/tools/script/internal/engine"
)

const maxSuspects = 10

var (
	scriptFrame = regexp.MustCompile(regexp.QuoteMeta(engine.File) + `:(\d+)`)
	throws      = regexp.MustCompile(`\bthrow\b|\breject\b|\bnew\s+Promise\b|\bwithResolvers\b`)
	throwsError = regexp.MustCompile(`\bthrow\s+(new\s+)?\w*Error\(`)
)

// A thrown is an exception that the script did not catch.
type thrown struct{ message, stack string }

func (t *thrown) Error() string { return t.message }

// locate adds to an error the line of code where it arose.
func locate(failure *engine.HostError, code string) error {
	stack := failure.Stack
	if t, ok := errors.AsType[*thrown](failure); ok {
		if t.stack == "" {
			return locateValue(t, code)
		}
		stack = t.stack
	}
	frame := scriptFrame.FindStringSubmatch(stack)
	if frame == nil {
		return failure.Err
	}
	line, _ := strconv.Atoi(frame[1])
	return withLine(failure.Err, "at", line, code)
}

// locateValue names the lines that could have thrown a value which is no Error.
// The engine keeps no trace of those.
func locateValue(err error, code string) error {
	var suspects []string
	number, last := 0, 0
	for line := range strings.Lines(code) {
		number++
		if throws.MatchString(throwsError.ReplaceAllString(line, "")) {
			suspects, last = append(suspects, strconv.Itoa(number)), number
		}
	}
	switch {
	case len(suspects) == 1:
		return withLine(err, "at", last, code)
	case len(suspects) == 0 || len(suspects) > maxSuspects:
		return err
	}
	return fmt.Errorf("%w\n  at line %s", err, strings.Join(suspects, " or "))
}

// withLine quotes a line of code after err, unless wanted is 0.
func withLine(err error, where string, wanted int, code string) error {
	if wanted == 0 {
		return err
	}
	number, source := 0, ""
	for line := range strings.Lines(code) {
		number, source = number+1, line
		if number >= wanted {
			break
		}
	}
	return fmt.Errorf("%w\n  %s line %d: %s", err, where, number, excerpt(source, 120))
}
