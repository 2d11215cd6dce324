package shell

import (
	"maps"
	"slices"
	"strings"
)

// DefaultTable returns a fresh copy of the table behind [ReadOnly] and [Tool].
// It covers the usual builtins, file and text utilities of GNU and BSD, the
// search and archive tools, and the queries of git and go.
func DefaultTable() Table {
	table := Table{"git": git()}
	for _, part := range []Table{builtins(), wrappers(), fileTools(), archiveTools(), textTools(), searchTools(), systemTools()} {
		maps.Copy(table, part)
	}
	return table
}

// For an inert program the flag lists only keep out what is unknown, so they
// merge GNU and BSD freely. For the others, a letter is listed only if it is
// harmless in both, and takes a value in all that have it.

func fileTools() Table {
	checksum := Program{Short: "a:bcqrtwz", Long: "--binary --check --tag --text --quiet --status --strict --ignore-missing", inert: true}
	table := Table{
		"basename": {Short: "as:z", Long: "--multiple --suffix= --zero", inert: true},
		"dirname":  {Short: "z", Long: "--zero", inert: true},
		"cmp":      {Short: "bi:ln:s", Long: "--print-bytes --ignore-initial= --verbose --bytes= --quiet --silent", inert: true},
		"df":       {Short: "aB:ghHiklmPt:Tx:", Long: "--all --human-readable --inodes --local --output=? --print-type --total --type=", inert: true},
		"diff": {
			Short: "abBcC:dEeiI:NnpqrsTtuU:wW:x:X:yZ", Operands: true, dashDash: true,
			Long: `--brief --color=? --context=? --exclude= --ignore-all-space --ignore-blank-lines --ignore-case --label=
				--exclude-from= --ignore-matching-lines=
				--ignore-space-change --ignore-trailing-space --minimal --new-file --no-dereference --recursive --text
				--report-identical-files --side-by-side --strip-trailing-cr --suppress-common-lines --unified=? --width=`,
		},
		"du": {
			Short: "0aAbB:cd:ghHI:kLlmPsSt:x", inert: true,
			Long: `--all --apparent-size --block-size= --bytes --exclude= --human-readable --inodes --max-depth=
				--one-file-system --si --summarize --threshold= --time=? --total`,
		},
		"file": {Short: "bhiIkLN", Long: "--brief --dereference --keep-going --mime --mime-encoding --mime-type", Operands: true, dashDash: true},
		"ls": {
			Short: "1@aAbBcCdDefFgGhHiI:klLmnNoOpPqQrRsStTuUvw:WxXZ", inert: true,
			Long: `--all --almost-all --author --block-size= --classify=? --color=? --dereference --directory --format=
				--full-time --group-directories-first --hide= --human-readable --ignore= --indicator-style= --inode
				--literal --no-group --numeric-uid-gid --quoting-style= --recursive --reverse --si --size --sort=
				--time= --time-style= --width=`,
		},
		"readlink": {Short: "efmnqsvz", Long: "--canonicalize --canonicalize-existing --canonicalize-missing --no-newline", inert: true},
		"realpath": {Short: "eLmPqsz", Long: "--canonicalize-existing --canonicalize-missing --no-symlinks --relative-base= --relative-to=", inert: true},
		"stat":     {Short: "c:fFlLnqrstx", Long: "--dereference --file-system --format= --printf= --terse", inert: true},
		// In a group such as -Lo, tree gives the next word to L and still obeys o.
		"tree": {
			Short: "aACdDfFghiJlnNpqQrsStuUvxX", Operands: true,
			Long: "-L= -I= -P= --charset= --dirsfirst --du --filelimit= --filesfirst --gitignore --ignore-case --matchdirs --noreport --prune --sort=",
		},
	}
	for name := range strings.FieldsSeq("b2sum cksum md5 md5sum sha1sum sha224sum sha256sum sha384sum sha512sum shasum") {
		table[name] = checksum
	}
	return table
}

func textTools() Table {
	awk := Program{Short: "F:v:", flagsFirst: true, check: checkAwk}
	return Table{
		"awk": awk, "gawk": awk, "mawk": awk, "nawk": awk,

		"base64":  {Short: "dDiw:", Long: "--decode --ignore-garbage --wrap=", check: atMost(1)},
		"cat":     {Short: "AbeEnstTuv", Long: "--number --number-nonblank --show-all --show-ends --show-nonprinting --show-tabs --squeeze-blank", inert: true},
		"column":  {Short: "c:no:s:tx", Long: "--output-separator= --separator= --table", inert: true},
		"comm":    {Short: "123iz", Long: "--check-order --nocheck-order --output-delimiter= --total", inert: true},
		"cut":     {Short: "b:c:d:f:nswz", Long: "--bytes= --characters= --complement --delimiter= --fields= --only-delimited --output-delimiter=", inert: true},
		"expand":  {Short: "it:", Long: "--initial --tabs=", inert: true},
		"expr":    {counts: true, inert: true},
		"fmt":     {Short: "csuw:", Long: "--split-only --uniform-spacing --width=", counts: true, inert: true},
		"fold":    {Short: "bsw:", Long: "--bytes --spaces --width=", inert: true},
		"head":    {Short: "c:n:qvz", Long: "--bytes= --lines= --quiet --silent --verbose", counts: true, inert: true},
		"hexdump": {Short: "bcCde:n:os:vx", inert: true},
		"join":    {Short: "1:2:a:e:ij:o:t:v:", Long: "--header --ignore-case --nocheck-order", inert: true},
		"jq": {
			Short: "acCefjMnrRsS", inert: true,
			Long: `--arg --argjson --args --ascii-output --color-output --compact-output --exit-status --from-file --indent= --join-output
				--jsonargs --monochrome-output --null-input --raw-input --raw-output --rawfile --seq --slurp --slurpfile
				--sort-keys --stream --tab --version`,
		},
		"nl":     {Short: "b:d:f:h:i:l:n:ps:v:w:", Long: "--body-numbering= --number-format= --number-separator= --number-width= --starting-line-number=", inert: true},
		"numfmt": {Long: "--field= --format= --from= --header=? --padding= --suffix= --to=", inert: true},
		"od":     {Short: "aA:bcdfij:lN:ost:vw::x", Long: "--address-radix= --format= --read-bytes= --skip-bytes= --width=?", inert: true},
		"paste":  {Short: "d:sz", Long: "--delimiters= --serial", inert: true},
		"rev":    {inert: true},
		"sed": {
			Short: "e:Enrsuz", dashDash: true, check: checkSed,
			Long: "--expression= --null-data --posix --quiet --regexp-extended --sandbox --separate --silent --unbuffered",
		},
		"seq": {Short: "f:s:w", Long: "--equal-width --format= --separator=", counts: true, inert: true},
		// No "--": to stay compatible, sort obeys a -o that follows its operands.
		"sort": {
			Short: "bcCdfghik:mMnrRsS:t:uVz", Operands: true,
			Long: `--check=? --dictionary-order --field-separator= --general-numeric-sort --human-numeric-sort --ignore-case
				--ignore-leading-blanks --key= --merge --month-sort --numeric-sort --reverse --stable --unique
				--version-sort --zero-terminated`,
		},
		"strings": {Short: "ae:fn:t:", Long: "--all --bytes=", counts: true, inert: true},
		"tac":     {Short: "brs:", Long: "--before --regex --separator=", inert: true},
		// No -f, nor its old spelling +1f: it is there to wait.
		"tail": {
			Short: "c:n:qrvz", Long: "--bytes= --lines= --quiet --silent --verbose", counts: true, dashDash: true,
			check: func(_ analysis, args arguments) bool {
				return !slices.ContainsFunc(args.operands, func(w word) bool { return w.mayStartWith("+") })
			},
		},
		"tee": {Short: "a", flagsFirst: true, check: func(_ analysis, args arguments) bool {
			return all(args.operands, func(w word) bool { return w.is("/dev/null") })
		}},
		"tr": {Short: "cCdst", Long: "--complement --delete --squeeze-repeats", flagsFirst: true, inert: true},
		"uniq": {
			Short: "cdDf:is:uw:z", flagsFirst: true, check: atMost(1),
			Long: "--check-chars= --count --ignore-case --repeated --skip-chars= --skip-fields= --unique",
		},
		"wc":  {Short: "clLmw", Long: "--bytes --chars --lines --max-line-length --words", inert: true},
		"xxd": {Long: "-a -b -c= -e -g= -i -l= -p -ps -s= -u", flagsFirst: true, check: atMost(1)},
	}
}

func searchTools() Table {
	grep := Program{
		Short: "aA:bB:cC:d:D:e:Ef:FGhHiIlLm:noPqrRsTUvwxzZ", counts: true, inert: true,
		Long: `--after-context= --basic-regexp --before-context= --binary-files= --byte-offset --color=? --colour=? --context=
			--count --dereference-recursive --directories= --exclude= --exclude-dir= --exclude-from= --extended-regexp
			--file= --files-with-matches --files-without-match --fixed-strings --group-separator= --ignore-case --include=
			--include-dir= --initial-tab --invert-match --label= --line-buffered --line-number --line-regexp --max-count=
			--no-filename --no-group-separator --no-messages --null --null-data --only-matching --perl-regexp --quiet
			--recursive --regexp= --silent --text --version --with-filename --word-regexp`,
	}
	fd := Program{
		Short: "01ac:d:e:E:FgHiILpqsS:t:u", Operands: true, dashDash: true,
		Long: `--absolute-path --case-sensitive --changed-before= --changed-within= --color= --exact-depth= --exclude=
			--extension= --fixed-strings --follow --full-path --glob --hidden --ignore-case --max-depth= --max-results=
			--min-depth= --no-ignore --no-ignore-vcs --print0 --size= --type= --unrestricted`,
	}
	return Table{
		"grep": grep, "egrep": grep, "fgrep": grep, "fd": fd, "fdfind": fd,

		// No --pre, --hostname-bin or -z: they run programs.
		"rg": {
			Short: ".0aA:bB:cC:d:e:E:f:Fg:hHiIj:lLm:M:nNopPqr:sSt:T:uUvVwx", Operands: true, dashDash: true,
			Long: `--after-context= --before-context= --binary --byte-offset --case-sensitive --color= --colors= --column
				--context= --context-separator= --count --count-matches --crlf --encoding= --engine= --file= --files
				--files-with-matches --files-without-match --fixed-strings --follow --glob= --glob-case-insensitive --heading
				--hidden --iglob= --ignore-case --ignore-file= --include-zero --invert-match --json --line-buffered
				--line-number --line-regexp --max-columns= --max-columns-preview --max-count= --max-depth= --max-filesize=
				--multiline --multiline-dotall --no-config --no-context-separator --no-filename --no-heading --no-hidden
				--no-ignore --no-ignore-dot --no-ignore-global --no-ignore-parent --no-ignore-vcs --no-line-number
				--no-messages --no-require-git --no-unicode --null --null-data --one-file-system --only-matching --passthru
				--path-separator= --pcre2 --pretty --quiet --regexp= --replace= --smart-case --sort= --sortr= --stats --text
				--threads= --trim --type= --type-add= --type-list --type-not= --unrestricted --version --vimgrep
				--with-filename --word-regexp --help --maxdepth= --no-follow --no-ignore-exclude --no-ignore-files`,
		},
	}
}

func systemTools() Table {
	version := Program{Long: "--version", check: func(_ analysis, args arguments) bool {
		return len(args.flags) > 0 && len(args.operands) == 0 // bare, these run their input
	}}
	node, python := version, version
	node.Short, python.Short = "v", "V"
	return Table{
		"node": node, "python": python, "python3": python,

		"arch":     {},
		"date":     {Short: "d:I::r:Ruv:", Long: "--date= --iso-8601=? --reference= --rfc-3339= --rfc-email --universal --utc", check: checkDate},
		"free":     {Short: "bghkmtw"},
		"getconf":  {Short: "a", Operands: true},
		"groups":   {inert: true},
		"hostname": {Short: "fs"},
		"id":       {Short: "gGnru", inert: true},
		"locale":   {Short: "a"},
		"lscpu":    {},
		"nproc":    {Long: "--all"},
		"pgrep":    {Short: "acfilnoP:u:U:vx", Long: "--count --exact --full --ignore-case --list-full --list-name", Operands: true},
		"printenv": {Short: "0", inert: true},
		"ps":       {Short: "aAcC:efFHjlmo:O:p:ruU:vwx", Long: "--forest --no-headers --pid= --ppid= --sort=", inert: true},
		"uname":    {Short: "aimnoprsv", Long: "--all --kernel-name --kernel-release --machine"},
		"uptime":   {Short: "ps"},
		"whereis":  {Short: "bms", Operands: true},
		"which":    {Short: "as", inert: true},
		"whoami":   {},

		// Not list, doc or vet: they download modules and fill the build cache.
		"go": {Subcommands: map[string]Program{
			"env":     {Long: "-json -changed", Operands: true},
			"version": {Long: "-m -v", Operands: true},
		}},
		"gofmt": {Long: "-d -e -l -s", Operands: true},
	}
}

// checkDate refuses what sets the clock: an operand that is no format, and the
// number that older BSDs take after -d.
func checkDate(_ analysis, args arguments) bool {
	return args.every("-d", func(w word) bool {
		return strings.TrimLeft(w.text, digits+" +-") != "" || strings.Count(w.text, "-") > 1
	}) &&
		all(args.operands, func(w word) bool { return strings.HasPrefix(w.text, "+") })
}
