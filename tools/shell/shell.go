package shell

import (
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A command past one of these limits is not read-only.
const (
	maxLength = 64 << 10
	maxParts  = 256 // quoted and unquoted pieces of one word
	maxDepth  = 32  // compound commands, substitutions and wrappers inside one another
)

// A Table maps the name of a program to the uses of it that only read. Start
// from [DefaultTable] to add or remove programs. A nil Table knows no program.
// A Table is safe for concurrent use as long as nobody changes it.
type Table map[string]Program

var builtIn = sync.OnceValue(DefaultTable)

// ReadOnly reports whether command, run by a fresh shell, is known to leave
// nothing behind that a later call could notice. It is false for whatever it
// cannot prove from [DefaultTable], for a command that does not parse, and for
// one that is longer than 64 KiB, nests more than 32 deep, has a word of more
// than 256 pieces, or has a control character other than tab and newline.
//
// It looks at the text alone: it runs nothing and opens no file.
func ReadOnly(command string) bool { return builtIn().ReadOnly(command) }

// ReadOnly is like the function [ReadOnly], with the programs of t.
func (t Table) ReadOnly(command string) bool {
	return analysis{table: t}.script(command)
}

// An analysis is a position in the walk over a command. Its methods report
// whether a piece of syntax is harmless, and refuse what they do not know.
type analysis struct {
	table       Table
	source      string // the script that positions refer to
	depth       int
	program     string  // the one whose arguments are being judged, with its subcommands
	why         *string // takes the reason for a refusal, unless nil
	substituted bool    // inside $(...), `...` or <(...)
}

var parsers = sync.Pool{New: func() any {
	return syntax.NewParser(syntax.Variant(syntax.LangBash), syntax.KeepComments(true))
}}

func (a analysis) script(source string) bool {
	if len(source) > maxLength {
		return a.refuse("the command is longer than 64 KiB")
	}
	if !plainText(source) {
		return a.refuse("the command has a control character or a line continuation that shells read differently")
	}
	parser := parsers.Get().(*syntax.Parser)
	file, err := parser.Parse(strings.NewReader(source), "")
	parsers.Put(parser)
	if err != nil || len(file.Stmts) == 0 {
		return a.refuse("the command is empty or does not parse")
	}
	a.source, a.substituted = source, false
	if !plainComments(file, source) {
		return a.refuse("the command has a comment that shells read differently")
	}
	return a.list(file.Stmts)
}

// plainText refuses text that the parser and a shell split differently. The
// parser drops NULs and carriage returns, and a shell can join the halves of
// an operator, or of a here-document's delimiter, across a line continuation.
func plainText(source string) bool {
	if strings.Contains(source, "<<") && strings.Contains(source, "\\\n") {
		return false
	}
	for i := range len(source) {
		switch c := source[i]; {
		case c == '\n':
			if before := source[:i]; strings.HasSuffix(before, `\`) && !strings.HasSuffix(before, ` \`) {
				return false
			}
		case c < ' ' && c != '\t':
			return false
		}
	}
	return true
}

// plainComments reports whether every shell agrees on where the comments are.
func plainComments(file *syntax.File, source string) bool {
	if !strings.Contains(source, "#") {
		return true
	}
	for node := range syntax.Preorder(file) {
		if comment, ok := node.(*syntax.Comment); ok {
			at := comment.Hash.Offset()
			if at > 0 && !strings.Contains(" \t\n", source[at-1:at]) {
				return false
			}
		}
	}
	// To the parser, a continuation at the end of a comment continues the command.
	for line := range strings.Lines(source) {
		if strings.HasSuffix(line, "\\\n") && strings.Contains(line, "#") {
			return false
		}
	}
	return true
}

// text returns the source of a node.
func (a analysis) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(a.source))
	return a.source[min(int(node.Pos().Offset()), end):end]
}

func all[T any](items []T, ok func(T) bool) bool {
	for _, item := range items {
		if !ok(item) {
			return false
		}
	}
	return true
}

// listed reports whether name is one of the space-separated names in list.
func listed(list, name string) bool {
	for field := range strings.FieldsSeq(list) {
		if field == name {
			return true
		}
	}
	return false
}

const (
	digits    = "0123456789"
	lowerCase = "abcdefghijklmnopqrstuvwxyz"
	nameChars = lowerCase + "ABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits
)

// madeOf reports whether s is not empty and has no character outside chars.
func madeOf(s, chars string) bool { return s != "" && strings.TrimLeft(s, chars) == "" }
