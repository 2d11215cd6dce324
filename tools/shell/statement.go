package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (a analysis) list(stmts []*syntax.Stmt) bool {
	a.depth++
	if a.depth > maxDepth {
		return a.refuse(tooDeep)
	}
	return all(stmts, a.statement)
}

func (a analysis) statement(s *syntax.Stmt) bool {
	if s.Background || s.Coprocess || s.Disown {
		return a.refuse("& leaves a process running")
	}
	for _, r := range s.Redirs {
		if !a.redirect(r, s) {
			return a.refuseAt(r, "the redirection "+r.Op.String())
		}
	}
	return a.command(s.Cmd) || a.refuseAt(s, construct(s.Cmd))
}

func (a analysis) command(cmd syntax.Command) bool {
	switch cmd := cmd.(type) {
	case *syntax.CallExpr:
		return a.call(cmd)
	case *syntax.BinaryCmd:
		return a.statement(cmd.Y) && a.statement(cmd.X)
	case *syntax.Subshell:
		return a.list(cmd.Stmts)
	case *syntax.Block:
		return a.list(cmd.Stmts)
	case *syntax.IfClause:
		for ; cmd != nil; cmd = cmd.Else {
			if !a.list(cmd.Cond) || !a.list(cmd.Then) {
				return false
			}
		}
		return true
	case *syntax.ForClause:
		loop, ok := cmd.Loop.(*syntax.WordIter)
		return ok && !cmd.Select && loop.Name != nil && scriptVariable(loop.Name.Value) &&
			all(loop.Items, a.harmless) && a.list(cmd.Do)
	case *syntax.WhileClause:
		return readsLines(cmd) && a.list(cmd.Cond) && a.list(cmd.Do)
	case *syntax.CaseClause:
		// Bash 3, which macOS ships, ends a substitution at a pattern's ")".
		return !a.substituted && a.harmless(cmd.Word) && all(cmd.Items, func(item *syntax.CaseItem) bool {
			return all(item.Patterns, a.harmless) && a.list(item.Stmts)
		})
	case *syntax.TimeClause:
		return cmd.Stmt != nil && a.list([]*syntax.Stmt{cmd.Stmt})
	case *syntax.TestClause:
		return a.condition(cmd.X) && !strings.Contains(a.text(cmd), "\n")
	case *syntax.DeclClause:
		return cmd.Variant.Value == "export" && len(cmd.Assigns) == 0 && all(cmd.Args, a.exports)
	}
	return false
}

// readsLines recognises "while read". Any other loop may be there to wait for
// something, and a later call may rely on the wait.
func readsLines(loop *syntax.WhileClause) bool {
	if loop.Until || len(loop.Cond) != 1 || loop.Cond[0].Negated || len(loop.Cond[0].Redirs) > 0 {
		return false
	}
	call, ok := loop.Cond[0].Cmd.(*syntax.CallExpr)
	return ok && len(call.Args) > 0 && call.Args[0].Lit() == "read"
}

func (a analysis) call(call *syntax.CallExpr) bool {
	if len(call.Args) == 0 {
		return all(call.Assigns, a.assigns)
	}
	for _, assign := range call.Assigns {
		splitsInput := call.Args[0].Lit() == "read" && assign.Name.Value == "IFS" && a.scalar(assign)
		if !splitsInput && !a.exports(assign) {
			return a.refuseAt(assign, "the assignment")
		}
	}
	words := make([]word, len(call.Args))
	for i, arg := range call.Args {
		var ok bool
		if words[i], ok = a.expand(arg); !ok {
			return a.refuseAt(arg, "the expansion")
		}
	}
	return a.run(words)
}

// run judges a program's name and arguments.
func (a analysis) run(argv []word) bool {
	a.depth++
	if a.depth > maxDepth {
		return a.refuse(tooDeep)
	}
	if len(argv) == 0 || !argv[0].exact {
		return a.refuse("a program's name is not known until the command runs")
	}
	name := argv[0].text
	if slash := strings.LastIndexByte(name, '/'); slash >= 0 && listed("/bin /usr/bin", name[:slash]) {
		name = name[slash+1:]
	}
	program, ok := a.table[name]
	if !ok {
		return a.refuseName(name)
	}
	a.program = name
	return program.accepts(a, argv[1:]) || a.refuse("this use of "+name+notReadOnly)
}

// condition judges the inside of [[ ]]. It leaves out the operators that
// evaluate an operand as arithmetic or as a variable's name, which can run a
// command, and those that a shell without [[ takes for its own.
func (a analysis) condition(expr syntax.TestExpr) bool {
	switch expr := expr.(type) {
	case *syntax.Word:
		return a.harmless(expr)
	case *syntax.UnaryTest:
		return listed("! -e -f -d -s -r -w -x -L -n -z", expr.Op.String()) && a.condition(expr.X)
	case *syntax.BinaryTest:
		op := expr.Op.String()
		return (listed("= == != -nt -ot -ef", op) || listed("&& ||", op) && startsWithOperator(expr.Y)) &&
			a.condition(expr.X) && a.condition(expr.Y)
	}
	return false
}

// startsWithOperator reports whether expr starts with the likes of -f. A shell
// without [[ runs what follows && or ||, and finds no program of that name.
func startsWithOperator(expr syntax.TestExpr) bool {
	switch expr := expr.(type) {
	case *syntax.UnaryTest:
		return expr.Op != syntax.TsNot || startsWithOperator(expr.X)
	case *syntax.BinaryTest:
		return startsWithOperator(expr.X)
	}
	return false
}
