package shell

import (
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is what can be told of an argument before the command runs.
type word struct {
	text  string // the value if exact; otherwise what each of its fields starts with
	exact bool
	many  bool // it may become several fields, or none
	path  bool // it starts with the home folder, a pipe's name or a path from find, and so is an ordinary file
}

// anything stands for any number of arguments of any value.
var anything = word{many: true}

func literal(text string) word { return word{text: text, exact: true} }

func (w word) is(text string) bool { return w.exact && w.text == text }

func (w word) mayStartWith(prefix string) bool {
	if w.path && w.text == "" {
		return false
	}
	return strings.HasPrefix(w.text, prefix) || !w.exact && strings.HasPrefix(prefix, w.text)
}

func (w word) mayBeFlag() bool { return w.mayStartWith("-") && !w.is("-") }

// add appends text, which counts only while all before it is known.
func (w *word) add(text string) {
	if w.exact {
		w.text += text
	}
}

// addPath appends an absolute path whose value is not known.
func (w *word) addPath() {
	w.path = w.path || w.is("")
	w.exact = false
}

// harmless reports whether expanding w has no effect.
func (a analysis) harmless(w *syntax.Word) bool {
	_, ok := a.expand(w)
	return ok
}

// expand works out what it can of a word's value. ok is false if the
// expansion itself may have an effect.
func (a analysis) expand(source *syntax.Word) (w word, ok bool) {
	if len(source.Parts) > maxParts || closesGroup(source) {
		return w, false
	}
	w = literal("")
	var braces, substitutes bool
	lists := strings.Contains(a.text(source), ",") || strings.Contains(a.text(source), "..") // else {} and @{1} are text
	for i, part := range source.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			braces = braces || lists && strings.Contains(part.Value, "{")
			ok = w.addUnquoted(part.Value, len(source.Parts) == 1, braces) && !extendsParameter(source.Parts, i)
		case *syntax.SglQuoted:
			// A POSIX shell without $'...' ends the string at \'.
			ok = !part.Dollar || !strings.Contains(part.Value, "'")
			w.exact = w.exact && !part.Dollar
			w.add(part.Value)
		case *syntax.DblQuoted:
			ok = !part.Dollar && len(part.Parts) <= maxParts && !zshExpansion.MatchString(a.text(part)) && a.addQuoted(&w, part.Parts)
			substitutes = substitutes || strings.ContainsAny(a.text(part), "(`")
		case *syntax.ProcSubst:
			ok = part.Op == syntax.CmdIn && a.substitution(part.Stmts)
			substitutes = true
			w.addPath()
		default:
			ok = a.expansion(part)
			substitutes = true
			w = anything // field splitting can start a new argument anywhere
		}
		if !ok {
			return w, false
		}
	}
	// Bash expands braces first, by rules of its own, and reads the result again.
	return w, !braces || !substitutes
}

// letterRange matches the likes of {Z..a}, which yields a backslash and a backquote.
var letterRange = regexp.MustCompile(`\{[^0-9]\.\.`)

func (w *word) addUnquoted(text string, whole, braces bool) bool {
	const special = `\*?[{~=$`
	if whole && text == "[" || !strings.ContainsAny(text, special) {
		w.add(text)
		return true
	}
	if braces && letterRange.MatchString(text) {
		return false
	}
	var known strings.Builder
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '$' { // {$,}{x} becomes ${x}
			return false
		}
		first := i == 0 && w.is("")
		pattern := c == '*' || c == '?' || c == '[' || c == '{' && braces
		switch {
		case c == '\\' && i+1 < len(text):
			i++
			known.WriteByte(text[i])
		case first && (text == "~" && whole || strings.HasPrefix(text, "~/")):
			w.addPath()
		case pattern,
			c == '~' && (first || i > 0 && (text[i-1] == '=' || text[i-1] == ':')),
			c == '=' && first && strings.Trim(text, "=") != "": // zsh expands =name to a path
			w.add(known.String())
			w.exact, w.many = false, w.many || pattern
		default:
			known.WriteByte(c)
		}
	}
	w.add(known.String())
	return true
}

var unescapeQuoted = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", "\\\n", "")

func (a analysis) addQuoted(w *word, parts []syntax.WordPart) bool {
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			if extendsParameter(parts, i) {
				return false
			}
			w.add(unescapeQuoted.Replace(lit.Value))
			continue
		}
		if !a.expansion(part) {
			return false
		}
		switch text := a.text(part); {
		case text == "$HOME" || text == "${HOME}":
			w.addPath()
		case text == "$PWD" || text == "${PWD}":
			w.add("/")
			w.exact = false
		case strings.Contains(text, "@") && isParameter(part):
			*w = anything // "$@" is several fields in spite of the quotes
		default:
			w.exact = false
		}
	}
	return true
}

func isParameter(part syntax.WordPart) bool {
	_, ok := part.(*syntax.ParamExp)
	return ok
}
