package shell

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	notReadOnly = " is not known to be read-only"
	tooDeep     = "the command nests more than 32 deep"
)

// refuse returns false. A refusal passes outwards through every enclosing piece
// of syntax, so the first reason is the most exact, and is the one that is kept.
func (a analysis) refuse(why string) bool {
	if a.why != nil && *a.why == "" {
		*a.why = why
	}
	return false
}

func (a analysis) refuseAt(node syntax.Node, what string) bool {
	if a.why == nil || *a.why != "" {
		return false
	}
	return a.refuse(what + " at " + node.Pos().String() + notReadOnly)
}

func (a analysis) refuseName(name string) bool { return a.refuse(quote(name) + notReadOnly) }

// refuseWord names the flag in a word that p could not parse, without its value.
func (a analysis) refuseWord(p Program, w word) bool {
	name, _, _ := strings.Cut(w.text, "=")
	switch {
	case !w.exact || w.is("--") || p.long(name) != unlisted:
	case strings.HasPrefix(name, "--"):
		return a.refuseFlag(name)
	default:
		for i := 1; i < len(name) && p.short(name[i]) <= noValue; i++ {
			if p.short(name[i]) == unlisted {
				return a.refuseFlag("-" + name[i:i+1])
			}
		}
	}
	return a.refuse("an argument of " + a.program + " might turn out to be a flag")
}

func (a analysis) refuseFlag(name string) bool {
	return a.refuse("the flag " + quote(name) + " of " + a.program + notReadOnly)
}

func construct(cmd syntax.Command) string {
	switch cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause:
		return "the assignment"
	case *syntax.ForClause, *syntax.WhileClause:
		return "the loop"
	case *syntax.FuncDecl:
		return "the function"
	case *syntax.TestClause:
		return "the condition"
	}
	return "the statement"
}

func quote(name string) string { return fmt.Sprintf("%.60q", name) }
