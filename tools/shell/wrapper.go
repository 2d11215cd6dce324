package shell

import (
	"slices"
	"strings"
)

// wrappers are the programs that run another.
func wrappers() Table {
	shell := Program{Short: "celuxo:", Long: "--login --noprofile --norc", flagsFirst: true, check: checkShell}
	return Table{
		"bash": shell, "sh": shell, "dash": shell, "zsh": shell,

		"command": {Short: "pvV", flagsFirst: true, check: checkCommand},
		"env":     {Short: "0", Long: "--null", flagsFirst: true, check: checkEnv},
		"find":    {custom: checkFind},
		"nice":    {Short: "n:", Long: "--adjustment=", Wraps: true},
		"stdbuf":  {Short: "i:o:e:", Wraps: true},
		"time":    {Short: "p", Wraps: true},
		"timeout": {
			Short: "s:v", Long: "--signal= --foreground --preserve-status --verbose",
			flagsFirst: true, check: checkTimeout,
		},
		"xargs": {
			Short: "0a:rtxd:I:L:n:P:s:", Long: "--null --no-run-if-empty --verbose --delimiter= --max-args= --max-procs=",
			flagsFirst: true, check: checkXargs,
		},
	}
}

func checkShell(a analysis, args arguments) bool {
	return args.has("-c") && args.every("-o", harmlessShellOption) &&
		len(args.operands) > 0 && args.operands[0].exact && a.script(args.operands[0].text)
}

func harmlessShellOption(w word) bool {
	return w.exact && listed("pipefail errexit nounset xtrace", w.text)
}

func checkCommand(a analysis, args arguments) bool {
	return args.has("-v -V") || a.run(args.operands)
}

func checkEnv(a analysis, args arguments) bool {
	for i, w := range args.operands {
		name, value, assigns := strings.Cut(w.text, "=")
		if !assigns {
			return a.run(args.operands[i:])
		}
		if !w.exact || !harmlessSetting(name, value) {
			return false
		}
	}
	return true
}

func checkTimeout(a analysis, args arguments) bool {
	// QUIT leaves a core file. KILL, which -k also sends, leaves git's lock and sort's temporary files.
	ends := func(w word) bool { return w.exact && listed("TERM INT 15 2", strings.TrimPrefix(w.text, "SIG")) }
	return args.every("-s --signal", ends) && len(args.operands) > 0 && args.operands[0].exact && a.run(args.operands[1:])
}

// checkXargs judges the command as if the input were any arguments at all.
func checkXargs(a analysis, args arguments) bool {
	if len(args.operands) == 0 {
		return true // it runs echo
	}
	argv, marks := slices.Clone(args.operands), 0
	for _, f := range args.flags {
		if f.name != "-I" {
			continue
		}
		if marks++; marks > 1 || !f.value.exact {
			return false
		}
		for i, w := range argv {
			if before, _, found := strings.Cut(w.text, f.value.text); !w.exact {
				argv[i] = word{many: w.many}
			} else if found {
				argv[i] = word{text: before}
			}
		}
	}
	// A later -n or -L cancels -I, and then the input is appended after all.
	if marks == 0 || args.has("-n -L --max-args") {
		argv = append(argv, anything)
	}
	return a.run(argv)
}
