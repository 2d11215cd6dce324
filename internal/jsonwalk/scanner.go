package jsonwalk

import "strings"

// A Scanner finds where an object or array ends in text that arrives in
// fragments and need not be valid. It never looks back at a fragment. The zero value is ready.
type Scanner struct {
	depth                           int
	begun, closed, quoted, escaping bool
}

// Begun reports whether anything but white space has been written.
func (s *Scanner) Begun() bool { return s.begun }

// Closed reports whether the first bracket has been matched.
func (s *Scanner) Closed() bool { return s.closed }

// Unclosed reports whether the text stops inside a bracket or a string.
func (s *Scanner) Unclosed() bool { return !s.closed && (s.depth > 0 || s.quoted) }

// Write scans the next fragment. What follows the closing bracket is ignored.
func (s *Scanner) Write(fragment string) {
	for i := 0; i < len(fragment) && !s.closed; i++ {
		switch b := fragment[i]; {
		case s.escaping:
			s.escaping = false
		case s.quoted:
			i += s.skipQuoted(fragment[i:]) - 1
		case b == ' ' || b == '\t' || b == '\r' || b == '\n':
			continue
		case b == '"':
			s.quoted = true
		case b == '{' || b == '[':
			s.depth++
		case b == '}' || b == ']':
			s.depth--
			s.closed = s.depth <= 0
		}
		s.begun = true
	}
}

// skipQuoted goes through text, which is inside a string, to its first quote or
// its end, and returns how far that is. An odd number of backslashes there escapes what follows.
func (s *Scanner) skipQuoted(text string) int {
	before, _, found := strings.Cut(text, `"`)
	escaped := (len(before)-len(strings.TrimRight(before, `\`)))%2 == 1
	if !found {
		s.escaping = escaped
		return len(text)
	}
	s.quoted = escaped
	return len(before) + 1
}
