package preflight

import (
	"regexp"
	"strings"
)

// A mention is a word that starts with "@", perhaps in brackets, quotes or
// emphasis. A space in it is escaped, and "#" starts the name of a heading.
var mention = regexp.MustCompile(`(?:^|[\s\p{Z}|])[(\["'*_]*@((?:\\ |[^\s\p{Z}\x00#|\]])+)`)

// mentions returns, once each and in order, the names that Markdown text imports
// as "@name". Code blocks, code spans and comments import nothing.
func mentions(text string) (names []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	seen := map[string]bool{}
	for _, paragraph := range prose(text) {
		for _, match := range mention.FindAllStringSubmatch(withoutSpans(paragraph), -1) {
			name := strings.ReplaceAll(strings.TrimRight(match[1], `.,;:!?)"'*_`), `\ `, " ")
			if plausible(name) && !seen[name] {
				seen[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// plausible rules out what is too long for a path, and a network share, which
// Windows would connect to merely to look.
func plausible(name string) bool {
	const maxPath, maxElement = 4096, 255
	for element := range strings.SplitSeq(name, "/") {
		if len(element) > maxElement {
			return false
		}
	}
	return name != "" && len(name) <= maxPath && len(name)-len(strings.TrimLeft(name, `/\`)) < 2
}
