package shell

import (
	"regexp"
	"slices"
	"strings"
)

func checkSed(_ analysis, args arguments) bool {
	const scripts = "-e --expression"
	harmless := func(w word) bool { return w.exact && sedScript(w.text) }
	if !args.every(scripts, harmless) {
		return false
	}
	// BSD sed takes the first operand for the script unless -e comes before it.
	given := slices.ContainsFunc(args.flags, func(f flag) bool { return listed(scripts, f.name) && !f.late })
	return given || len(args.operands) > 0 && harmless(args.operands[0])
}

// sedScript reports whether a script is made of commands that only print or
// edit the stream. Those that take the rest of the line (a, i, c, r, w, e, #)
// are all refused.
func sedScript(script string) bool {
	for {
		script = strings.TrimLeft(script, " \t\n;")
		if script == "" {
			return true
		}
		rest, ok := sedAddress(script)
		if after, isRange := strings.CutPrefix(rest, ","); ok && isRange {
			rest, ok = sedAddress(after)
		}
		if rest = strings.TrimLeft(rest, " !"); !ok || rest == "" {
			return false
		}
		command, rest := rest[0], rest[1:]
		switch command {
		case '{':
			script = rest
			continue
		case '}', '=', 'p', 'P', 'd', 'D', 'n', 'N', 'g', 'G', 'h', 'H', 'x', 'z', 'F':
		case 'q', 'Q', 'l':
			rest = strings.TrimLeft(rest, " "+digits)
		case ':', 'b', 't', 'T':
			rest = strings.TrimLeft(strings.TrimLeft(rest, " "), nameChars)
			ok = rest == "" || rest[0] == ';' || rest[0] == '\n'
		case 's', 'y':
			rest, ok = sedSubstitution(rest)
		default:
			return false
		}
		script = strings.TrimLeft(rest, " \t")
		if !ok || script != "" && !strings.Contains(";\n}", script[:1]) {
			return false
		}
	}
}

// sedAddress skips an address, if there is one.
func sedAddress(s string) (rest string, ok bool) {
	s = strings.TrimLeft(s, " ")
	if !strings.HasPrefix(s, "/") {
		return strings.TrimLeft(s, digits+"$+~ "), true
	}
	pattern, rest, ok := sedDelimited(s[1:], '/')
	return strings.TrimLeft(rest, "IM "), ok && closedBrackets.MatchString(pattern)
}

// sedSubstitution skips what follows s or y, up to a flag such as w or e.
func sedSubstitution(s string) (rest string, ok bool) {
	if s == "" || !strings.Contains("/|#,:@!%_~;=+", s[:1]) {
		return "", false
	}
	pattern, rest, ok := sedDelimited(s[1:], s[0])
	if !ok || !closedBrackets.MatchString(pattern) {
		return "", false
	}
	_, rest, ok = sedDelimited(rest, s[0])
	return strings.TrimLeft(rest, "gpiImM"+digits), ok
}

// sedDelimited cuts s at the first delimiter with no backslash before it.
func sedDelimited(s string, delimiter byte) (text, rest string, ok bool) {
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case delimiter:
			return s[:i], s[i+1:], !strings.Contains(s[:i], "\n")
		case '\\':
			i++
		}
	}
	return "", "", false
}

// closedBrackets matches a pattern that leaves no bracket expression open.
// Inside one, some seds take the delimiter for text and others do not. A "]"
// that comes first is a member of the set.
var closedBrackets = regexp.MustCompile(`^(?:[^\\\[]|\\.|\[` +
	`(?:\^?\]|\^?\[:[a-z]+:\]|\^[^\]\[]|[^\]\[^])` +
	`(?:\[:[a-z]+:\]|[^\]\[])*\])*$`)
