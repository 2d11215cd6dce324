package shell

import "strings"

// Left out on purpose: --output, --ext-diff, --textconv, --show-signature,
// --remerge-diff and --help, which write a file or start another program.
const (
	gitDiffShort = "abB::C::DG:I:l:M::pRsS:uU::wWz"
	gitDiffLong  = ` --stat=? --name-only --name-status --numstat --shortstat --summary --unified=? --patch --no-patch --abbrev=?
		--binary --break-rewrites=? --check --color=? --color-moved=? --color-moved-ws= --color-words=? --compact-summary
		--diff-algorithm= --diff-filter= --dirstat=? --dst-prefix= --exit-code --find-copies=? --find-copies-harder
		--find-object= --find-renames=? --full-index --function-context --histogram --ignore-all-space --ignore-blank-lines
		--ignore-cr-at-eol --ignore-matching-lines= --ignore-space-at-eol --ignore-space-change --ignore-submodules=?
		--indent-heuristic --inter-hunk-context= --irreversible-delete --minimal --no-abbrev --no-color --no-ext-diff --no-prefix --no-renames
		--no-textconv --patch-with-stat --patience --pickaxe-all --pickaxe-regex --quiet --raw --relative=? --src-prefix=
		--stat-count= --stat-graph-width= --stat-name-width= --stat-width= --submodule=? --text --word-diff=? --word-diff-regex= `
	gitWalkLong = ` --oneline --all --format=? --pretty=? --decorate=? --graph --abbrev-commit --after= --all-match
		--ancestry-path=? --author= --author-date-order --before= --boundary --branches=? --cc --cherry --cherry-mark
		--cherry-pick --children --committer= --count --date= --date-order --decorate-refs= --decorate-refs-exclude=
		--exclude= --extended-regexp --first-parent --fixed-strings --follow --full-diff --full-history --glob= --grep=
		--invert-grep --left-only --left-right --max-count= --max-parents=? --merge --merges --min-parents=? --no-abbrev-commit
		--no-decorate --no-merges --no-notes --no-show-signature --no-walk=? --not --notes=? --parents --perl-regexp --reflog
		--regexp-ignore-case --relative-date --remotes=? --reverse --right-only --root --simplify-by-decoration
		--show-notes=? --simplify-merges --since= --skip= --source --tags=? --topo-order --until= --use-mailmap --walk-reflogs `
	gitRefFilters = " --contains= --no-contains= --points-at= --sort= --format= --color=? --no-color --ignore-case "
)

func git() Program {
	log := Program{
		Short: gitDiffShort + "cEFgiL:mn:Pqrt", Long: gitWalkLong + gitDiffLong,
		counts: true, dashDash: true, check: checkGitFormat,
	}
	diff := Program{
		Short: gitDiffShort + "r", Long: "--cached --staged --merge-base --no-index --base --ours --theirs --cc" + gitDiffLong,
		Operands: true, dashDash: true,
	}
	// These pass their arguments on, minus the "--".
	relay := func(p Program, short, long string) Program {
		p.Short, p.Long, p.dashDash = short+p.Short, long+" "+p.Long, false
		return p
	}
	reflog := relay(log, "", "")
	reflog.check = checkGitReflog
	reads := func(short, long string) Program { return Program{Short: short, Long: long, Operands: true} }

	return Program{
		Short: "P", Long: "-C= -c= --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects --git-dir= --work-tree= --version",
		check: func(_ analysis, args arguments) bool { return args.every("-c", harmlessGitSetting) },
		Subcommands: map[string]Program{
			"": {}, "version": {}, "log": log, "show": log, "diff": diff, "reflog": reflog,

			"diff-files": relay(diff, "", ""),
			"diff-index": relay(diff, "", ""),
			"diff-tree":  relay(log, "", "--no-commit-id"),
			"rev-list":   relay(log, "", "--objects --timestamp --no-commit-header --disk-usage=?"),
			"shortlog": {
				Short: "cens", Long: "--email --numbered --summary" + gitWalkLong, counts: true, check: checkGitFormat,
			},

			"blame": reads("bcC::efL:lM::npstw", `--abbrev=? --date= --first-parent --ignore-rev= --incremental --line-porcelain
				--porcelain --root --show-email --show-name --show-number --since=`),
			"cat-file":      reads("epst", "--batch=? --batch-check=? --batch-all-objects"),
			"check-attr":    reads("az", "--all --cached --stdin"),
			"check-ignore":  reads("nqvz", "--no-index --non-matching --quiet --stdin --verbose"),
			"cherry":        reads("v", "--abbrev=?"),
			"count-objects": reads("vH", "--human-readable --verbose"),
			"describe": reads("", `--abbrev=? --all --always --candidates= --contains --dirty=? --exact-match --exclude=
				--first-parent --long --match= --tags`),
			"grep": {
				Short: "aA:B:cC:e:Ef:FGhHiIlLm:nopPqrvwWz", counts: true, Operands: true, dashDash: true,
				Long: `--after-context= --all-match --and --before-context= --break --cached --color=? --column --context= --count
					--exclude-standard --extended-regexp --files-with-matches --files-without-match --fixed-strings --full-name
					--function-context --heading --ignore-case --invert-match --line-number --max-count= --max-depth= --name-only
					--no-color --no-index --not --only-matching --or --perl-regexp --quiet --recurse-submodules --show-function
					--text --untracked --word-regexp`,
			},
			"ls-files": {
				Short: "cdfikmostuvx:z", Operands: true, dashDash: true,
				Long: `--abbrev=? --cached --deduplicate --deleted --directory --eol --error-unmatch --exclude= --exclude-standard
					--format= --full-name --ignored --modified --no-empty-directory --others --recurse-submodules --stage --unmerged`,
			},
			"hash-object": reads("t:", "--no-filters --stdin"),
			"show-branch": reads("ar", "--all --current --list --more=? --remotes --sha1-name"),
			"ls-tree":     {Short: "dlrtz", Long: "--abbrev=? --format= --full-name --full-tree --long --name-only --name-status --object-only", Operands: true},
			"merge-base":  reads("a", "--all --fork-point --independent --is-ancestor --octopus"),
			"name-rev":    reads("", "--always --name-only --no-undefined --refs= --tags"),
			"range-diff":  reads("s", "--color=? --creation-factor= --left-only --no-color --no-patch --right-only"),
			"rev-parse": reads("q", `--abbrev-ref=? --absolute-git-dir --all --branches=? --git-common-dir --git-dir --git-path=
				--is-bare-repository --is-inside-git-dir --is-inside-work-tree --is-shallow-repository --path-format=? --quiet
				--remotes=? --short=? --show-cdup --show-object-format=? --show-prefix --show-superproject-working-tree
				--show-toplevel --symbolic --symbolic-full-name --tags=? --verify`),
			"show-ref": reads("dqs", "--abbrev=? --branches --dereference --exists --hash=? --head --heads --quiet --tags --verify"),
			"status": {
				Short: "bsu::vz", Operands: true, dashDash: true,
				Long: `--short --branch --porcelain=? --ahead-behind --column=? --find-renames=? --ignore-submodules=? --ignored=?
					--long --no-ahead-behind --no-column --no-renames --renames --show-stash --untracked-files=? --verbose`,
			},

			"apply": {Short: "Rv", Long: "--check --numstat --reverse --stat --summary --verbose", flagsFirst: true, check: needs("--check --numstat --stat --summary")},
			"clean": {Short: "dnxX", Long: "--dry-run", flagsFirst: true, check: needs("-n --dry-run")},

			// These write when given a name, unless a flag makes it a pattern.
			"branch": {
				Short: "ailrv", check: gitListing("--list --contains --no-contains --merged --no-merged --points-at"),
				Long: "--show-current --list --all --remotes --verbose --abbrev=? --no-abbrev --column=? --no-column --merged=? --no-merged=?" + gitRefFilters,
			},
			"tag": {
				Short: "iln::", check: gitListing("-l --list --contains --no-contains --merged --no-merged --points-at"),
				Long: "--list --column=? --no-column --merged=? --no-merged=?" + gitRefFilters,
			},
			"for-each-ref": {Long: "--count= --exclude= --merged=? --no-merged=?" + gitRefFilters, check: checkGitFormat},
			"symbolic-ref": {Short: "q", Long: "--quiet --short", check: atMost(1)},
			"config":       {Short: gitConfigShort, Long: gitConfigLong, flagsFirst: true, check: checkGitConfig},
			"remote": {Short: "v", Long: "--verbose", Subcommands: map[string]Program{
				"": {}, "get-url": reads("", "--all --push"),
			}},
			"stash": {Subcommands: map[string]Program{
				"list": relay(log, "", ""), "show": relay(diff, "", "--include-untracked --only-untracked"),
			}},
			"notes":     {Subcommands: map[string]Program{"list": reads("", ""), "show": reads("", "")}},
			"submodule": {Subcommands: map[string]Program{"": {}, "status": reads("", "--cached --recursive")}},
			"worktree":  {Subcommands: map[string]Program{"list": {Short: "vz", Long: "--porcelain --verbose"}}},
		},
	}
}

// harmlessGitSetting reports whether the name=value after -c only shapes output.
func harmlessGitSetting(w word) bool {
	name, value, _ := strings.Cut(w.text, "=")
	name = strings.ToLower(name)
	return w.exact && (listed("color.ui color.diff color.status core.quotepath", name) ||
		name == "core.pager" && harmlessSetting("GIT_PAGER", value))
}

// checkGitFormat refuses the placeholders that run gpg, which sets up a keyring.
func checkGitFormat(_ analysis, args arguments) bool {
	return args.every("--format --pretty --sort", func(w word) bool {
		return w.exact && !strings.Contains(w.text, "signature") && all(strings.Split(w.text, "%")[1:], func(placeholder string) bool {
			return !strings.HasPrefix(strings.TrimLeft(placeholder, "+- "), "G")
		})
	})
}

func gitListing(listFlags string) func(analysis, arguments) bool {
	return func(a analysis, args arguments) bool {
		return checkGitFormat(a, args) && (len(args.operands) == 0 || args.has(listFlags))
	}
}

// checkGitReflog accepts a first operand that cannot be a subcommand such as
// expire, of this version or a later one.
func checkGitReflog(a analysis, args arguments) bool {
	if !checkGitFormat(a, args) {
		return false
	}
	if len(args.operands) == 0 {
		return true
	}
	first := args.operands[0]
	return first.exact && listed("show list exists main master", first.text) ||
		first.text != "" && !madeOf(first.text, lowerCase+"-") && !first.many
}

const (
	gitConfigShort = "f:lz"
	gitConfigLong  = `--get --get-all --get-regexp --get-urlmatch --list --all --bool --default= --file= --global --includes --int
		--local --name-only --null --path --regexp --show-origin --show-scope --system --type= --worktree`
)

// checkGitConfig accepts the queries. A flag after the key is a value to store:
// "git config a.b --get" writes.
func checkGitConfig(_ analysis, args arguments) bool {
	if args.has("--get --get-all --get-regexp --get-urlmatch --list -l") {
		return all(args.operands, func(w word) bool { return !w.mayBeFlag() })
	}
	if len(args.operands) == 0 {
		return false
	}
	first := args.operands[0]
	if len(args.flags) == 0 && (first.is("get") || first.is("list")) {
		_, ok := Program{Short: gitConfigShort, Long: gitConfigLong}.parse(args.operands[1:])
		return ok
	}
	return len(args.operands) == 1 && !first.many && strings.Contains(first.text, ".")
}
