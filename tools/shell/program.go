package shell

import "strings"

// A Program lists the uses of a program, or of one of its subcommands, that
// only read. Whatever it does not list is refused, so the zero Program accepts
// the bare name and nothing more.
//
// List a flag only if it is harmless with every value and in every
// combination. A word that is not known until the command runs is refused
// wherever it could turn out to be a flag.
type Program struct {
	// Short lists the one-letter flags as getopt does: "n:" takes a value, and
	// "U::" takes one only if it is attached. They may be grouped, as in -la.
	Short string

	// Long lists the other flags with their dashes, separated by white space:
	// "--all" takes no value, "--depth=" takes one after "=" or as the next
	// word, and "--color=?" takes one only after "=". Abbreviations are refused.
	Long string

	// Operands says that any operands are harmless, in any number.
	Operands bool

	// Subcommands, if not nil, takes the place of Operands: the first operand
	// must be a key, and that entry judges the words after it. The key ""
	// allows the program to run with no subcommand.
	Subcommands map[string]Program

	// Wraps, if set, takes the place of Operands: the operands are a command
	// that the program runs, as nice does, and that command must be read-only.
	Wraps bool

	inert      bool // no argument at all can do harm, so unknown words may stand anywhere
	flagsFirst bool // the first operand ends the flags, in some implementation at least
	dashDash   bool // "--" is known to end the flags for good
	counts     bool // -5 is a flag

	check  func(analysis, arguments) bool // takes the place of Operands
	custom func(analysis, []word) bool    // for a syntax of its own; takes the place of everything
}

func (p Program) accepts(a analysis, words []word) bool {
	if p.custom != nil {
		return p.custom(a, words)
	}
	args, ok := p.parse(words)
	switch {
	case !ok:
		return a.refuseWord(p, args.last)
	case p.check != nil && !p.check(a, args):
		return false
	case p.Subcommands != nil:
		name, rest := literal(""), args.operands
		if len(rest) > 0 {
			name, rest = rest[0], rest[1:]
		}
		sub, ok := p.Subcommands[name.text]
		if !name.exact || name.text == "" && len(args.operands) > 0 {
			return false
		}
		a.program = strings.TrimSpace(a.program + " " + name.text)
		if !ok {
			return a.refuseName(a.program)
		}
		return sub.accepts(a, rest) || a.refuse("this use of "+a.program+notReadOnly)
	case p.Wraps:
		return a.run(args.operands)
	}
	return p.check != nil || p.Operands || p.inert || len(args.operands) == 0
}

type arity int

const (
	unlisted arity = iota
	noValue
	attachedValue
	requiredValue
)

func (p Program) short(letter byte) arity {
	i := strings.IndexByte(p.Short, letter)
	switch {
	case i < 0 || letter == ':':
		return unlisted
	case strings.HasPrefix(p.Short[i+1:], "::"):
		return attachedValue
	case strings.HasPrefix(p.Short[i+1:], ":"):
		return requiredValue
	}
	return noValue
}

// long searches the list in place, so that a Program needs no preparation.
func (p Program) long(name string) arity {
	const space = " \t\r\n"
	if name == "" || strings.ContainsAny(name, space) {
		return unlisted
	}
	for rest := p.Long; ; {
		before, after, found := strings.Cut(rest, name)
		if !found {
			return unlisted
		}
		end := strings.IndexAny(after, space)
		if end < 0 {
			end = len(after)
		}
		if before == "" || strings.Contains(space, before[len(before)-1:]) {
			switch after[:end] {
			case "":
				return noValue
			case "=?":
				return attachedValue
			case "=":
				return requiredValue
			}
		}
		rest = after[end:]
	}
}
