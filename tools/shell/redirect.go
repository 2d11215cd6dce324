package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a analysis) redirect(r *syntax.Redirect, s *syntax.Stmt) bool {
	target, ok := a.expand(r.Word)
	if !ok || r.N != nil && !listed("0 1 2", r.N.Value) {
		return false
	}
	switch r.Op {
	case syntax.RdrOut, syntax.AppOut, syntax.RdrClob:
		// Not /dev/stderr: opening it truncates the file that it stands for.
		return target.is("/dev/null")
	case syntax.RdrAll, syntax.AppAll:
		// A POSIX shell ends the command at "&", and runs any words that follow.
		return target.is("/dev/null") && s.Cmd != nil && r.OpPos.Offset() >= s.Cmd.End().Offset()
	case syntax.DplOut:
		return target.is("1") || target.is("2") || target.is("-") || target.is("/dev/null")
	case syntax.RdrIn:
		// Bash opens a connection for /dev/tcp/... and /dev/udp/..., and to zsh <1-9> is a glob.
		return !target.mayStartWith("/dev/tcp/") && !target.mayStartWith("/dev/udp/") && strings.Trim(target.text, digits) != "-"
	case syntax.WordHdoc:
		return true
	case syntax.Hdoc, syntax.DashHdoc:
		return a.hereDocument(r)
	}
	return false
}

// hereDocument accepts a body that is plain text, in the positions where
// shells agree on where it ends.
func (a analysis) hereDocument(r *syntax.Redirect) bool {
	delimiter := a.text(r.Word)
	name := strings.Trim(delimiter, `'"`)
	if a.substituted || !madeOf(name, nameChars) || !bodyFollows(r) {
		return false
	}
	if name != delimiter {
		return true
	}
	return all(r.Hdoc.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && !strings.ContainsAny(lit.Value, "\\$`")
	})
}

// bodyFollows reports whether a here-document's body starts on the line after
// its operator. The parser puts it off until a subshell or case that opens on
// that line has closed, and shells do not.
func bodyFollows(r *syntax.Redirect) bool {
	return r.Hdoc != nil && r.Hdoc.Pos().Line() == r.OpPos.Line()+1
}
