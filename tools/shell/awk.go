package shell

import (
	"regexp"
	"strings"
)

// maxPrints bounds the scans of one awk program.
const maxPrints = 100

func checkAwk(_ analysis, args arguments) bool {
	if len(args.operands) == 0 || !args.operands[0].exact || !awkProgram(args.operands[0].text) {
		return false
	}
	// To gawk, a file named /inet/... is a connection.
	return all(args.operands[1:], func(w word) bool { return !w.mayBeFlag() && !w.mayStartWith("/inet") })
}

// awkEscapes matches the ways to run a command, load code or open other files.
var awkEscapes = regexp.MustCompile(`system|getline|extension|ARGV|SYMTAB|@\s*[A-Za-z_]|\\\n`)

// awkProgram reports whether a program only prints to standard output.
//
// Awks disagree on when a slash starts a regular expression, and so on what is
// code and what is text. This therefore takes every "print" for a statement and
// every dangerous name for a use of it, even inside a string.
func awkProgram(program string) bool {
	if awkEscapes.MatchString(program) || strings.Count(program, "print") > maxPrints {
		return false
	}
	for {
		var found bool
		if _, program, found = strings.Cut(program, "print"); !found {
			return true
		}
		if awkRedirects(program) {
			return false
		}
	}
}

// awkRedirects reports whether the print statement that s continues may redirect.
func awkRedirects(s string) bool {
	inString := false
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ';' || c == '}':
			return false
		case c == '>' || c == '|' || c == '/' || c == '#':
			// Past a slash or a comment there is no telling where the statement ends.
			return strings.ContainsAny(s[i:], ">|")
		}
	}
	return false
}
