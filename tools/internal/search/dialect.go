package search

import (
	"errors"
	"regexp"
	"strings"
)

// wordRunes are what \w stands for, as the inside of a character class.
const wordRunes = `\pL\pM\p{Nd}\p{Pc}`

// maxWordClasses keeps compiling quick, as each \w takes some kilobytes.
const maxWordClasses = 500

var errTooManyClasses = errors.New(`pattern has more than 500 of \w and \W; use a count, as in \w{3}, or split it over several calls`)

var (
	// quotation, escape, named class, start of a class, or its end
	token     = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|$)|\\u[[:xdigit:]]{4}|\\u\{|\\.|\[:\^?[a-z]+:\]|\[\^?\]?|\]`)
	wordClass = map[string]string{`\w`: `[` + wordRunes + `]`, `\W`: `[^` + wordRunes + `]`}
)

// translate respells for package regexp what models write for ripgrep: the
// escape \u and, if anyScript is set, a \w that takes in letters beyond ASCII.
func translate(pattern string, anyScript bool) (string, error) {
	inClass, classes := false, 0
	pattern = token.ReplaceAllStringFunc(pattern, func(t string) string {
		switch {
		case t == `\u{`:
			return `\x{`
		case strings.HasPrefix(t, `\u`) && len(t) > len(`\u`):
			return `\x{` + t[len(`\u`):] + `}`
		case t[0] != '\\' && !strings.HasPrefix(t, "[:"):
			// Inside a class, [ is itself and the ] after it is the end.
			inClass = !inClass && t[0] == '[' || inClass && !strings.HasSuffix(t, "]")
		case wordClass[t] != "":
			classes++
			if anyScript && !inClass {
				return wordClass[t]
			}
			if anyScript && t == `\w` {
				return wordRunes
			}
		}
		return t
	})
	if classes > maxWordClasses {
		return "", errTooManyClasses
	}
	return pattern, nil
}
