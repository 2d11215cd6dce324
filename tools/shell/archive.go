package shell

import (
	"slices"
	"strings"
)

// archiveTools list an archive or unpack it to standard output.
func archiveTools() Table {
	gzip := Program{Short: "cdlt", Long: "--decompress --list --stdout --test", flagsFirst: true, check: needs("-c -l -t --list --stdout --test")}
	return Table{
		"gzip": gzip, "gunzip": gzip,

		"bzcat":   {Operands: true},
		"tar":     {custom: checkTar},
		"unzip":   {Short: "lpqt", flagsFirst: true, check: needs("-l -p -t")},
		"xzcat":   {Operands: true},
		"zcat":    {Short: "f", Operands: true},
		"zipinfo": {Short: "1hlmst", Operands: true},
	}
}

// checkTar accepts a listing. To GNU tar an archive named host:file is on
// another machine, which it reaches by running rsh.
func checkTar(a analysis, words []word) bool {
	// The first word may lack its dash. With f last, that changes nothing.
	if len(words) > 0 && words[0].exact && madeOf(strings.TrimSuffix(words[0].text, "f"), "jJtvz") {
		words = slices.Concat([]word{literal("-" + words[0].text)}, words[1:])
	}
	args, ok := Program{Short: "f:jJtvz", Long: "--bzip2 --file= --gzip --list --verbose --xz", flagsFirst: true}.parse(words)
	return ok && needs("-t --list")(a, args) &&
		args.every("-f --file", func(w word) bool { return w.exact && !strings.Contains(w.text, ":") })
}
