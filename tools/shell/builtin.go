package shell

import (
	"regexp"
	"strings"
)

// builtins are the shell's own commands. What they change ends with the shell.
func builtins() Table {
	anyWords := Program{custom: func(analysis, []word) bool { return true }}
	leaves := Program{check: func(_ analysis, args arguments) bool {
		return all(args.operands, func(w word) bool { return w.exact && madeOf(w.text, digits) })
	}}
	return Table{
		"echo": anyWords, "true": anyWords, "false": anyWords, ":": anyWords,
		"exit": leaves, "break": leaves, "continue": leaves,

		"[":      {custom: checkTest},
		"test":   {custom: checkTest},
		"cd":     {Short: "LP", inert: true},
		"pushd":  {Operands: true},
		"popd":   {},
		"pwd":    {Short: "LP"},
		"type":   {Short: "afptP", inert: true},
		"printf": {custom: checkPrintf},
		"read": {Short: "rd:", flagsFirst: true, check: func(_ analysis, args arguments) bool {
			return all(args.operands, func(w word) bool { return w.exact && scriptVariable(w.text) })
		}},
		"set": {Short: "euxo:", check: func(_ analysis, args arguments) bool {
			return len(args.operands) == 0 && args.every("-o", harmlessShellOption)
		}},
	}
}

// checkTest guards against -v 'a[$(cmd)]', which runs cmd, and against zsh's
// -t, whose operand is arithmetic.
func checkTest(_ analysis, words []word) bool {
	for i, w := range words {
		if w.many {
			return false
		}
		if i+1 == len(words) || !w.mayStartWith("-v") && !w.mayStartWith("-R") && !w.mayStartWith("-t") {
			continue
		}
		if next := words[i+1]; !next.exact || !listed("] = == != -eq -ne -lt -le -gt -ge -a -o 0 1 2", next.text) {
			return false
		}
	}
	return true
}

var (
	codedCharacter   = regexp.MustCompile(`\\[^ntr\\"]`) // zsh reads \x25 as the start of a conversion
	textConversion   = regexp.MustCompile(`%%|%-?[0-9]*(\.[0-9]+)?[sbqc]`)
	numberConversion = regexp.MustCompile(`%[-+0 ]*[0-9]*(\.[0-9]+)?[diouxXfeg]`)
)

// checkPrintf refuses -v and %n, which assign. In zsh a numeric conversion
// evaluates its argument, which could assign too.
func checkPrintf(_ analysis, words []word) bool {
	if len(words) > 0 && words[0].is("--") {
		words = words[1:]
	} else if len(words) > 0 && words[0].mayBeFlag() {
		return false
	}
	if len(words) == 0 || !words[0].exact || codedCharacter.MatchString(words[0].text) {
		return false
	}
	format := words[0].text
	conversions, text := strings.Count(format, "%"), 0
	for _, match := range textConversion.FindAllString(format, -1) {
		text += strings.Count(match, "%")
	}
	if text == conversions {
		return true
	}
	return text+len(numberConversion.FindAllString(format, -1)) == conversions && !strings.Contains(format, "%%") &&
		all(words[1:], func(w word) bool { return w.exact && madeOf(w.text, digits+".") })
}
