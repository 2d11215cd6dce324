package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// Commands are parsed as Bash. This file finds what is text to Bash but syntax to zsh.

var (
	zshExpansion = regexp.MustCompile(`\$[~=^+]`)

	// A subscript is arithmetic, which can assign, and so is the count in the
	// modifier :F:n:. Other modifiers rewrite the value: "$PWD:t" is no path.
	zshSuffix = regexp.MustCompile(`^\w*(\[|:[A-Za-z&])`)
)

// extendsParameter reports whether the literal parts[i] gives the $name or
// $#name before it a subscript or a modifier.
func extendsParameter(parts []syntax.WordPart, i int) bool {
	if i == 0 {
		return false
	}
	param, ok := parts[i-1].(*syntax.ParamExp)
	return ok && param.Short && zshSuffix.MatchString(parts[i].(*syntax.Lit).Value)
}

// closesGroup reports whether w has a bare "}" that no "{" in it opens. In zsh
// that ends a group wherever it stands: { echo } always { cmd; } runs cmd.
func closesGroup(w *syntax.Word) bool {
	open := 0
	for _, part := range w.Parts {
		lit, ok := part.(*syntax.Lit)
		if !ok || !strings.ContainsAny(lit.Value, "{}") {
			continue
		}
		for i := 0; i < len(lit.Value); i++ {
			switch lit.Value[i] {
			case '\\':
				i++
			case '{':
				open++
			case '}':
				if open--; open < 0 {
					return true
				}
			}
		}
	}
	return false
}
