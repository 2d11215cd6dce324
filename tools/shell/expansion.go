package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// expansion judges a part of a word that starts with "$" or a backquote.
func (a analysis) expansion(part syntax.WordPart) bool {
	switch part := part.(type) {
	case *syntax.ParamExp:
		return a.parameter(part)
	case *syntax.ArithmExp:
		// Numbers only: a variable's value is evaluated in turn, and a[$(cmd)] runs cmd.
		return !part.Bracket && madeOf(strings.TrimPrefix(a.text(part), "$"), digits+" ()+-*/%")
	case *syntax.CmdSubst:
		// A shell finds the closing backquote before it looks at quotes and comments.
		if part.Backquotes && strings.ContainsAny(strings.Trim(a.text(part), "`"), "`\\'\"#\n") {
			return false
		}
		return !part.TempFile && !part.ReplyVar && a.substitution(part.Stmts)
	}
	return false
}

func (a analysis) substitution(stmts []*syntax.Stmt) bool {
	a.substituted = true
	return a.list(stmts)
}

// parameter accepts the forms that neither assign nor evaluate a value, as
// ${x:=y}, ${!x}, ${a[i]}, ${x:i} and ${x@P} do.
func (a analysis) parameter(p *syntax.ParamExp) bool {
	if p.Param == nil || p.Excl || p.Names != 0 || p.Index != nil || p.Slice != nil {
		return false
	}
	if p.Exp != nil && !listed("- :- + :+ # ## % %%", p.Exp.Op.String()) {
		return false
	}
	if p.Short {
		return true
	}
	// Quotes mean different things inside ${...} from shell to shell, and from
	// operator to operator, so the rest must be plain text and plain variables.
	inside := strings.TrimSuffix(strings.TrimPrefix(a.text(p), "${"), "}")
	_, variables, _ := strings.Cut(inside, "$") // where a colon could start a modifier of zsh
	return madeOf(inside, nameChars+" $-:+#%/.,*?@") && !strings.Contains(variables, ":")
}
