package process

import (
	"context"
	"regexp"
	"strings"
	"time"
)

// Follow waits until the command has ended, a line that is yet to be taken
// matches until, or limit has passed. until may be nil. Meanwhile it gives watch
// the output that is yet to be taken. It fails only if ctx ends.
func (p *Process) Follow(ctx context.Context, limit time.Duration, until *regexp.Regexp, watch func(string)) error {
	printed := make(chan struct{}, 1)
	p.Stdout.Watch(func(text string) {
		watch(text)
		select {
		case printed <- struct{}{}:
		default:
		}
	})
	defer p.Stdout.Watch(nil)
	timeout, ended := time.After(limit), p.done
	var look <-chan time.Time // a flood is searched only now and then
	for {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-timeout:
			return nil
		case <-ended:
			// The line may yet come from a server that the shell has left behind.
			if until == nil || ended == p.gone || !p.Printing() {
				return nil
			}
			ended = p.gone
		case <-printed:
			if until != nil && look == nil {
				look = time.After(10 * time.Millisecond)
			}
		case <-look:
			look = nil
			if hasLine(p.Stdout.Peek(), until) {
				return nil
			}
		}
	}
}

func hasLine(output string, pattern *regexp.Regexp) bool {
	for line := range strings.Lines(output) {
		if !isNote(line) && matches(line, pattern) {
			return true
		}
	}
	return false
}

// Filter returns the lines of a capture's output that match, and the note of a cut.
func Filter(output string, pattern *regexp.Regexp) string {
	var kept strings.Builder
	for line := range strings.Lines(output) {
		if line != overwrittenNote && (isNote(line) || matches(line, pattern)) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func isNote(line string) bool {
	return line == overwrittenNote || strings.HasSuffix(line, cutNote+"\n")
}

func matches(line string, pattern *regexp.Regexp) bool {
	return pattern.MatchString(strings.TrimRight(line, "\r\n"))
}

// Omissions reports whether a capture's output was cut or lost overwritten text,
// and returns the note that ends it, if there is one.
func Omissions(output string) (partial bool, note string) {
	if strings.HasSuffix(output, overwrittenNote) {
		return true, overwrittenNote
	}
	return strings.Contains(output, cutNote+"\n"), ""
}
