package tools_test

import (
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// content returns the output of a Grep for lines.
func (t searchTree) content(pattern string, more searchArgs) []string {
	t.Helper()
	args := searchArgs{"pattern": pattern, "output_mode": "content"}
	maps.Copy(args, more)
	return t.output("Grep", args)
}

func TestGrepArgumentsShapeTheOutput(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a": "1\nhit hit\n3\n4\n5\nhit\n7\n", "b": "HIT\nhit\n", "c": "none\n"})
	for _, c := range []struct {
		args searchArgs
		want string
	}{
		{searchArgs{"output_mode": nil}, "a|b"},
		{searchArgs{"output_mode": "count"}, "a:2|b:1"},
		{searchArgs{"output_mode": "count", "-i": true}, "a:2|b:2"},
		{searchArgs{}, "a:2:hit hit|a:6:hit|b:2:hit"},
		{searchArgs{"-n": false, "path": "b", "-B": 1}, "b-HIT|b:hit"},
		{searchArgs{"-A": 1}, "a:2:hit hit|a-3-3|--|a:6:hit|a-7-7|--|b:2:hit"},
		{searchArgs{"-C": 2, "path": "a"}, "a-1-1|a:2:hit hit|a-3-3|a-4-4|a-5-5|a:6:hit|a-7-7"},
		{searchArgs{"-C": 1, "-A": 0, "path": "a"}, "a-1-1|a:2:hit hit|--|a-5-5|a:6:hit"},
		{searchArgs{"head_limit": 3}, "a:2:hit hit|a:6:hit|b:2:hit"},
		{searchArgs{"head_limit": 1, "-C": 1},
			"a-1-1|a:2:hit hit|a-3-3|[The first 1 of 3 matching lines, in 2 files, are shown. Raise head_limit to see the rest.]"},
		{searchArgs{"head_limit": 2, "-C": 1, "-n": false},
			"a-1|a:hit hit|a-3|--|a-5|a:hit|a-7|[The first 2 of 3 matching lines, in 2 files, are shown. Raise head_limit to see the rest.]"},
		{searchArgs{"head_limit": 1, "output_mode": "count"},
			"a:2|[The first 1 of 2 files are shown. Raise head_limit to see the rest.]|[The counts of all the files add up to 3.]"},
		{searchArgs{"pattern": `^3\n4.5$`, "multiline": true, "-A": 1}, "a:3:3|a:4:4|a:5:5|a-6-hit"},
		{searchArgs{"pattern": `hit\n\d`, "multiline": true, "output_mode": "count"}, "a:2"},
		{searchArgs{"pattern": `h.`, "-o": true, "-C": 1}, "a:2:hi|a:2:hi|a:6:hi|b:2:hi"},
		{searchArgs{"pattern": `^h|t$`, "-o": true, "offset": 1, "head_limit": 1},
			"a:6:h|a:6:t|[After the first 1, 1 of 3 matching lines, in 2 files, are shown. Set offset to 2 to go on.]"},
		{searchArgs{"pattern": `t\n3|i`, "-o": true, "multiline": true, "path": "a"}, "a:2:i|a:2:i|a:2:t|a:3:3|a:6:i"},
		{searchArgs{"pattern": `I*`, "-o": true, "path": "b"}, "b:1:I|b:2:"},
		{searchArgs{"offset": 1, "-C": 1}, "a-5-5|a:6:hit|a-7-7|--|b-1-HIT|b:2:hit|[The last 2 of 3 matching lines, in 2 files, are shown.]"},
		{searchArgs{"offset": 2, "output_mode": nil}, "[There are only 2 files, so offset is past the end.]"},
		{searchArgs{"pattern": "", "output_mode": "count"}, "a:7|b:2|c:1"},
		{searchArgs{"pattern": `\u0048\u{49}T`}, "b:1:HIT"},
		{searchArgs{"pattern": `3\s4`}, "[No matches in 3 files.]"},
	} {
		assert.Equal(t, c.want, strings.Join(tree.content("hit", c.args), "|"), c.args)
	}
}

func TestGrepGlobSelectsFilesAtAnyDepth(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a.go": "x", "a.md": "x", "src/b.go": "x", "src/gen/c.go": "x", "src/d.ts": "x"})
	for _, c := range []struct{ glob, path, want string }{
		{"*.go", "", "a.go src/b.go src/gen/c.go"},
		{"*.{md,ts}", "", "a.md src/d.ts"},
		{"src/*.go", "", "src/b.go"},
		{"src/*.go", "src", "src/b.go"},
		{"gen/*.go", "src", "src/gen/c.go"},
		{"gen/", "", "src/gen/c.go"},
		{"!*.go", "", "a.md src/d.ts"},
		{"!gen", "src", "src/b.go src/d.ts"},
		{"!src/**", "", "a.go a.md"},
		{"*.go", "a.md", "a.md"},
		{"*.md,*.ts", "", "a.md src/d.ts"},
		{"*.md, *.{ts,js}", "", "a.md src/d.ts"},
		{"*.go !gen", "", "a.go src/b.go"},
		{"/*.go", "", "a.go"},
		{"/src/*.go", "", "src/b.go"},
		{"/*.go", "src", "src/b.go"},
		{"!/gen/**", "src", "src/b.go src/d.ts"},
		{"!/gen/**", "", "a.go a.md src/b.go src/d.ts src/gen/c.go"},
		{"!/src", "", "a.go a.md"},
		{"!/usr/**", "src/gen", "src/gen/c.go"},
		{"/src/gen/", "", "src/gen/c.go"},
		{tree.dir + "/src/*.go", "", "src/b.go"},
		{"/gen/*.go", "", "[No matches: glob selects no file.]"},
	} {
		assert.Equal(t, c.want, strings.Join(tree.output("Grep", searchArgs{"pattern": "x", "glob": c.glob, "path": c.path}), " "), c)
	}
}

func TestGrepTypeSelectsFilesByKindOrExtension(t *testing.T) {
	tree := newSearchTree(t, map[string]string{
		"a.go": "x", "b.rs": "x", "src/c.ts": "x", "src/d.tsx": "x", "e.astro": "x", "Makefile": "x", ".gitignore": ".env", ".env": "x",
	})
	for _, c := range []struct{ types, glob, want string }{
		{"go", "", "a.go"},
		{"Rust", "", "b.rs"},
		{"ts", "", "src/c.ts src/d.tsx"},
		{".ts", "", "src/c.ts"},
		{"tsx", "", "src/d.tsx"},
		{"ts,tsx", "", "src/c.ts src/d.tsx"},
		{"astro, make", "", "Makefile e.astro"},
		{"ts", "c.*", "src/c.ts"},
		{"sh", "", "[No matches: no file of that type is there to search.]"},
	} {
		got := tree.output("Grep", searchArgs{"pattern": "x", "type": c.types, "glob": c.glob})
		assert.Regexp(t, "^"+regexp.QuoteMeta(c.want)+`( \[Ignore.*)?$`, strings.Join(got, " "))
	}
	assert.Equal(t, []string{"a.go"}, tree.output("Grep", searchArgs{"pattern": "x", "type": "rust", "path": "a.go"}))
}

func TestGrepKnowsTheWordsOfEveryScript(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"f": "def größe():\nl'école, écoles\ncafé\nприветствие привет\n"})
	for pattern, want := range map[string]string{
		`def \w+\(`:      "f:1:def größe(",
		`\bécole\b`:      "f:2:école",
		`\bcaf\b`:        "[No matches in 1 file.]",
		`^[\w-]+$`:       "f:3:café",
		`(?i)\bПРИВЕТ\b`: "f:4:привет",
	} {
		for _, multiline := range []bool{false, true} {
			assert.Equal(t, []string{want}, tree.content(pattern, searchArgs{"-o": true, "multiline": multiline}), pattern)
		}
	}
}

func TestGrepSaysWhyAnAccentIsNotFoundInLatin1(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"new": "café", "old": "caf\xe9"})
	got := tree.output("Grep", searchArgs{"pattern": "café"})
	require.Len(t, got, 2)
	assert.Contains(t, got[1], `not UTF-8, as in 1 file, starting with "old"`)
	assert.Equal(t, []string{"new", "old"}, tree.output("Grep", searchArgs{"pattern": "caf."}))
}

func TestGrepGivesOneResultHoweverAFileIsSaved(t *testing.T) {
	// The file is longer than one read, and has a rune that UTF-16 splits in two.
	clean := "first é\n" + strings.Repeat("filler 𐐀\n", 9000) + "\nlast é\n"
	crlf := strings.ReplaceAll(clean, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf)
		require.NoError(t, err)
		return encoded
	}
	for name, content := range map[string]string{
		"clean": clean, "CRLF": crlf, "BOM": "\ufeff" + clean, "no final newline": strings.TrimSuffix(clean, "\n"),
		"UTF-16LE": utf16(unicode.LittleEndian), "UTF-16BE": utf16(unicode.BigEndian),
	} {
		tree := newSearchTree(t, map[string]string{"f": content})
		assert.Equal(t, []string{"f:1:first é", "f:9003:last é"}, tree.content(`^\w+ É$`, searchArgs{"-i": true}), name)
		assert.Equal(t, []string{"f:9002:"}, tree.content(`^$|\s$`, nil), name)
		assert.Equal(t, []string{"f:9001:filler 𐐀", "f:9002:", "f:9003:last é"}, tree.content(`𐐀\n\nlast é$`, searchArgs{"multiline": true}), name)
	}
}

func TestGrepFindsCRLFWhenThePatternAsksForIt(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"dos": "a\r\n", "unix": "a\n"})
	assert.Equal(t, []string{"dos:1:a"}, tree.content(`\r$`, nil))
	assert.Equal(t, []string{"dos:1:a", "unix:1:a"}, tree.content(`a\r?\n`, searchArgs{"multiline": true}))
}

func TestGrepSaysWhyAFileWithOnlyCarriageReturnsIsOneLine(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"mac": "a\rb\r"})
	const why = `[A carriage return alone does not end a line, and there is no newline in 1 file, starting with "mac".]`
	assert.Equal(t, []string{`mac:1:a\rb`, why}, tree.content("b", nil))
	tree.write("unix", "c\n")
	assert.Equal(t, []string{"[No matches in 2 files.]", why}, tree.content("^b", nil))
	assert.Equal(t, []string{"unix:1:c"}, tree.content("c", nil))
}

func TestGrepShowsALineAsOneLineOfValidText(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"f": "caf\xe9\tx\x1b[2J\rg:1:forged\u2028\n"})
	assert.Equal(t, []string{"f:1:caf\ufffd\t" + `x\x1b[2J\rg:1:forged\u2028`}, tree.content("caf.", nil))
}

func TestGrepSkipsBinaryFilesAndSaysSoIfItFindsNothing(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a.bin": "needle\x00", "a.txt": "hay"})
	assert.Equal(t, []string{"[No matches in 1 file.]", "[Skipped as binary: 1 file.]"}, tree.content("needle", nil))
}

func TestGrepShowsTheMatchInATenMegabyteLine(t *testing.T) {
	half := strings.Repeat("é", 2_500_000)
	tree := newSearchTree(t, map[string]string{"f": "a\n" + half + "needle" + half + "\nb\n"})
	got := tree.content("needle", searchArgs{"-C": 1})
	require.Len(t, got, 3)
	assert.Regexp(t, `^f:2:\[49999\d\d bytes before\] …é+needleé+… \[4999\d+ more bytes\]$`, got[1])
	assert.Equal(t, "f-3-b", got[2])

	tree.write("f", half[:2000]+"needle7")
	assert.Regexp(t, `^f:1:\[\d+ bytes before\] …é+needle7$`, tree.content(`needle\d+`, nil)[0])
}

func TestGrepCapsItsOutputAndCountsTheRest(t *testing.T) {
	tree := newSearchTree(t, map[string]string{"a": strings.Repeat("hit\n", 1_000_000), "b": "hit\nlast\n" + strings.Repeat("context\n", 9000)})
	got := tree.content("hit", searchArgs{"-n": false})
	const fit = (32 << 10) / len("a:hit\n")
	require.Len(t, got, fit+1)
	assert.Equal(t, "[The first 5461 of 1000001 matching lines, in 2 files, are shown. Narrow pattern, path or glob to see the rest.]", got[fit])

	got = tree.content("last", searchArgs{"-A": 9000})
	assert.Equal(t, "[The context after the last match was cut. Read the file to see the rest.]", got[len(got)-1])
}
