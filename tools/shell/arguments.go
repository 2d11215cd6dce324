package shell

import (
	"slices"
	"strings"
)

// arguments are the words of a command, sorted by a Program's flags.
type arguments struct {
	flags    []flag
	operands []word
	last     word // the word that was looked at last, and so the one at fault
}

type flag struct {
	name  string // with its dashes
	value word
	late  bool // it follows an operand, where a BSD program takes it for another
}

// has reports whether one of the space-separated flags was given.
func (args arguments) has(names string) bool {
	return slices.ContainsFunc(args.flags, func(f flag) bool { return listed(names, f.name) })
}

// every reports whether ok holds for each value of the space-separated flags.
func (args arguments) every(names string, ok func(word) bool) bool {
	return all(args.flags, func(f flag) bool { return !listed(names, f.name) || ok(f.value) })
}

// parse fails on a flag that p does not list, and on a word that might be one.
func (p Program) parse(words []word) (args arguments, ok bool) {
	flagsFirst := p.flagsFirst || p.Wraps || p.Subcommands != nil
	for len(words) > 0 {
		w := words[0]
		args.last = w
		switch {
		case w.is("--"):
			if p.Subcommands != nil {
				return args, false // "git stash -- list" stashes a file named list
			}
			args.operands = append(args.operands, words[1:]...)
			return args, p.dashDash || p.inert || flagsFirst && len(words) > 1 && !words[1].mayBeFlag() ||
				!slices.ContainsFunc(words[1:], word.mayBeFlag)
		case !w.mayBeFlag() && flagsFirst:
			args.operands = words
			return args, true
		case !w.mayBeFlag(), p.inert && !w.exact:
			args.operands = append(args.operands, w)
			words = words[1:]
			continue
		}
		wantsValue, ok := p.parseFlag(&args, w)
		if !ok {
			return args, false
		}
		words = words[1:]
		if wantsValue {
			if len(words) == 0 {
				return args, true // a usage error, or a default
			}
			if !p.inert && !plainValue(words[0]) {
				return args, false
			}
			args.flags[len(args.flags)-1].value, words = words[0], words[1:]
		}
	}
	return args, true
}

// plainValue reports whether w is one argument that cannot pass for a flag, in
// case some version of the program does not take it as a value.
func plainValue(w word) bool {
	return !w.many && (!w.mayBeFlag() || w.exact && madeOf(w.text[1:], digits))
}

// parseFlag adds the flags in w. wantsValue says that the last takes the next word.
func (p Program) parseFlag(args *arguments, w word) (wantsValue, ok bool) {
	add := func(name, value string) {
		args.flags = append(args.flags, flag{name, word{text: value, exact: w.exact, many: w.many}, len(args.operands) > 0})
	}
	if w.exact && p.counts && madeOf(w.text[1:], digits) {
		return false, true
	}
	name, value, attached := strings.Cut(w.text, "=")
	if takes := p.long(name); takes != unlisted {
		add(name, value)
		if attached {
			return false, takes != noValue
		}
		return takes == requiredValue, w.exact
	}
	for i := 1; i < len(w.text); i++ {
		switch takes, rest := p.short(w.text[i]), w.text[i+1:]; takes {
		case unlisted:
			return false, false
		case noValue:
			add("-"+w.text[i:i+1], "")
		default:
			add("-"+w.text[i:i+1], rest)
			return takes == requiredValue && rest == "", w.exact || rest != ""
		}
	}
	return false, w.exact
}

// atMost is the check for a program that writes to the operand after the nth.
func atMost(n int) func(analysis, arguments) bool {
	return func(_ analysis, args arguments) bool {
		return len(args.operands) <= n && all(args.operands, func(w word) bool { return !w.many && !w.mayBeFlag() })
	}
}

// needs is the check for a program that writes unless it has one of the
// space-separated flags.
func needs(flags string) func(analysis, arguments) bool {
	return func(_ analysis, args arguments) bool {
		return args.has(flags) && !slices.ContainsFunc(args.operands, word.mayBeFlag)
	}
}
