package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// assigns judges name=value on its own, which sets a variable of the shell.
func (a analysis) assigns(assign *syntax.Assign) bool {
	return a.scalar(assign) && scriptVariable(assign.Name.Value) || a.exports(assign)
}

// exports judges name=value where a program will see it.
func (a analysis) exports(assign *syntax.Assign) bool {
	if !plainAssignment(assign) {
		return false
	}
	value, ok := literal(""), true
	if assign.Value != nil {
		if strings.ContainsAny(a.text(assign.Value), "$`(") {
			return false
		}
		value, ok = a.expand(assign.Value)
	}
	return ok && value.exact && harmlessSetting(assign.Name.Value, value.text)
}

func (a analysis) scalar(assign *syntax.Assign) bool {
	return plainAssignment(assign) && (assign.Value == nil || a.harmless(assign.Value))
}

func plainAssignment(assign *syntax.Assign) bool {
	return assign.Name != nil && !assign.Naked && !assign.Append && assign.Index == nil && assign.Array == nil
}

// harmlessSetting reports whether an environment variable only shapes output.
func harmlessSetting(name, value string) bool {
	switch name {
	case "PAGER", "GIT_PAGER", "GH_PAGER":
		return value == "" || value == "cat"
	case "GIT_OPTIONAL_LOCKS":
		return value == "0"
	case "COLUMNS", "LINES", "GIT_TERMINAL_PROMPT", "CGO_ENABLED":
		return madeOf(value, digits)
	case "LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE", "LC_MESSAGES", "LC_NUMERIC", "LC_TIME":
		// In some other encodings a backslash can be half of a character.
		return value == "C" || value == "POSIX" || strings.HasSuffix(value, ".UTF-8") && madeOf(value, nameChars+".-")
	case "TZ", "TERM", "NO_COLOR", "CLICOLOR", "FORCE_COLOR", "CI", "GOOS", "GOARCH", "GH_REPO":
		return value == "" || madeOf(value, nameChars+"/+-")
	}
	return false
}

// scriptVariable reports whether name is free for a script's own use. Setting
// one that the shell interprets, or that is already exported, can change what
// later commands do. By convention those are in capitals, so only a few such
// names pass.
func scriptVariable(name string) bool {
	const (
		zshAndBashOwn = `path fpath cdpath manpath mailpath module_path psvar fignore watch argv status pipestatus
			prompt histchars options commands functions aliases galiases saliases builtins nameddirs mapfile auto_resume`
		usualCapitals = `BASE BRANCH COMMIT COUNT DATE DIR END FILE FILES HASH ID LINE LOG MOD NAME NOW NUM OUT OWNER
			PATTERN PKG PR REF REPO RESULT ROOT SDK SHA SRC START TAG TARGET TOTAL VERSION`
	)
	switch {
	case !syntax.ValidName(name):
		return false
	case len(strings.TrimRight(name, digits)) == 1: // i, F, V2
		return true
	case madeOf(name[:1], lowerCase):
		return !listed(zshAndBashOwn, name) && !strings.HasSuffix(name, "_proxy") && !strings.HasSuffix(name, "_functions")
	}
	return listed(usualCapitals, name)
}
