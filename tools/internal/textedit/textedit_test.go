package textedit_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// hunks reads hunks whose lines are set apart by "|".
func hunks(texts ...string) (all []textedit.Hunk) {
	for _, text := range texts {
		var hunk textedit.Hunk
		for line := range strings.SplitSeq(text, "|") {
			if anchor, ok := strings.CutPrefix(line, "@@ "); ok {
				hunk.Anchors = append(hunk.Anchors, anchor)
			} else if hunk.AtEnd = line == "EOF"; !hunk.AtEnd {
				hunk.Lines = append(hunk.Lines, line)
			}
		}
		all = append(all, hunk)
	}
	return all
}

func numbered(from, to int) string {
	var lines strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&lines, "\tvalue%d = compute(%d)\n", i, i*i)
	}
	return lines.String()
}

func TestANearMissIsNamedAndQuoted(t *testing.T) {
	for _, c := range []struct{ have, sent, cause string }{
		{"It’s done", "It's done", `only in quotation marks: it has "’" (U+2019) where you sent "'"`},
		{"It's done", "It’s done", `only in quotation marks: it has "'" where you sent "’" (U+2019)`},
		{`say("hi")`, `say('hi')`, "only in quotation marks"},
		{"a – b", "a - b", `only in dashes: it has "–" (U+2013) where you sent "-"`},
		{"wait…", "wait...", "only in ellipses"},
		{"10\u00a0km", "10 km", `only in white space: it has "\u00a0" (U+00A0) where you sent " "`},
		{"zero\u200bwidth", "zerowidth", "only in invisible characters"},
		{"f(a,  b)", "f(a, b)", `only in white space: it has "  " where you sent " "`},
		{"one \ntwo", "one\ntwo", `only in white space: it has " \n" where you sent "\n"`},
		{"one\n\ntwo", "one\ntwo", "only in white space"},
		{"if a {\n\tb\n}", "if a {\n    b\n}", `only in white space (indentation): it has "\t" where you sent "    "`},
		{"\tindented", "  indented", "only in white space (indentation)."},
		{"userID := 1", "userId := 1", `only in letter case: it has "D" where you sent "d"`},
		{"cafe\u0301 noir", "café noir", "only in Unicode normalization: it has \"e\u0301\" (U+0065 U+0301) where you sent \"é\" (U+00E9)"},
		{"café noir", "cafe\u0301 noir", "only in Unicode normalization: it has \"é\" (U+00E9) where you sent \"e\u0301\" (U+0065 U+0301)"},
		{"\u1112\u1161\u11ab", "한", "only in Unicode normalization"},
		{"“Quoted” — Text", `"quoted" - text`, "only in quotation marks and dashes and letter case"},
		{"return receive(message)", "return recevie(message)", "spelled or worded differently, at line 41"},
		{"the colour", "the color", "spelled or worded differently, at line 41"},
		{"first line here\nsecond line\nthe third one", "first line here\nthe third one", "spelled or worded differently"},
	} {
		for _, end := range []string{"\n", "\r\n"} {
			file := strings.ReplaceAll(numbered(0, 40)+c.have+"\n"+numbered(40, 80), "\n", end)
			_, err := textedit.Replace([]byte(file), c.sent, "x", false)
			require.ErrorContains(t, err, c.cause)
			assert.True(t, strings.HasSuffix(err.Error(), "From line 41 the file has:\n"+c.have), err)
		}
	}
}

func TestAFarMissQuotesNothing(t *testing.T) {
	for sent, advice := range map[string]string{
		"nothing like it at all": "Read the file", "\n\n\n": "Read the file", "     1\t\tvalue0 = compute(0)\n": "line numbers of Read",
	} {
		_, err := textedit.Replace([]byte(numbered(0, 40)), sent, "x", false)
		require.ErrorContains(t, err, advice)
		assert.NotContains(t, err.Error(), "compute")
	}
}

func TestTheQuoteOfALongMissShowsTheDifference(t *testing.T) {
	for _, sep := range []string{"\n", " "} {
		file := strings.ReplaceAll(numbered(0, 5000), "\n", sep)
		for _, wrong := range []string{"Value2500 ", "valve2500 "} {
			sent := strings.Replace(strings.ReplaceAll(numbered(2000, 3000), "\n", sep), "value2500 ", wrong, 1)
			_, err := textedit.Replace([]byte(file), sent, "x", false)
			require.ErrorContains(t, err, "value2500 ")
			assert.Less(t, len(err.Error()), 2500)
		}
	}
}

func FuzzAMissHasAShortValidMessage(f *testing.F) {
	f.Add("a\r\n“b” é\xff", "A \"b\"")
	f.Add("some words\nand more", "some wards\nand")
	f.Fuzz(func(t *testing.T, file, sent string) {
		if sent == "" || !utf8.ValidString(sent) {
			t.Skip()
		}
		if _, err := textedit.Replace([]byte(file), sent, "x", true); err != nil {
			require.True(t, utf8.ValidString(err.Error()) && len(err.Error()) < 8000, "%q", err)
		}
	})
}

func TestTheLimitCountsLineEndsAndEncoding(t *testing.T) {
	_, err := textedit.Replace([]byte(strings.Repeat("a\r\n", 16_000)), "a", strings.Repeat("\n", 16_000), true)
	require.ErrorContains(t, err, "over the limit")
	_, err = textedit.Replace([]byte("\xff\xfe"+strings.Repeat("a\x00", 16_000)), "a", strings.Repeat("b", 9000), true)
	require.ErrorContains(t, err, "over the limit")
}

func TestRewriteKeepsTheFormOfAFile(t *testing.T) {
	for _, c := range []struct{ file, content, want string }{
		{"a\r\nb\r\n", "x\ny", "x\r\ny"},
		{"a\r\nb\r\n", "x\r\ny\n", "x\r\ny\n"},
		{"a\nb\n", "x\r\n", "x\r\n"},
		{"\ufeffa", "\ufeffé", "\ufeffé"},
		{"\xff\xfea\x00\r\x00\n\x00", "é\n", "\xff\xfe\xe9\x00\r\x00\n\x00"},
		{"a\r\n\nb\n\r\nc\r\n", "a\nnew\nb\n\nc\n", "a\r\nnew\r\nb\n\r\nc\r\n"},
		{"a\nb\r\nc", "b\nc\n", "b\r\nc\r\n"},
		{"\x00\r\n", "é\n", "é\n"},
	} {
		got, err := textedit.Rewrite([]byte(c.file), []byte(c.content))
		require.NoError(t, err)
		assert.Equal(t, c.want, string(got), "%q", c.file)
	}
}

func TestHunksGoWhereTheyAreMeant(t *testing.T) {
	const classes = "class A:\n  def f():\n    x\nclass B:\n  def f():\n    x\n    y\n"
	for name, c := range map[string]struct {
		file  string
		hunks []string
		want  string
	}{
		"first fit":             {"x\nx\nx\n", []string{"-x|+1", "-x|+2"}, "1\n2\nx\n"},
		"exact before loose":    {" x\nx \nx\n", []string{"-x|+1"}, " x\nx \n1\n"},
		"indentation counts":    {" x\nx \n", []string{"-x|+1"}, " x\n1\n"},
		"context keeps bytes":   {"\t“a” \nb\n", []string{`   "a"|-b|+c`}, "\t“a” \nc\n"},
		"stacked anchors":       {classes, []string{"@@ class B:|@@ def f():|-    x"}, strings.Replace(classes, "    x\n    y", "    y", 1)},
		"part of an anchor":     {classes, []string{"@@ class B|-    x"}, strings.Replace(classes, "    x\n    y", "    y", 1)},
		"anchor as context":     {"a\nx\na\nx\n", []string{"@@ a| a|-x"}, "a\na\nx\n"},
		"anchor given twice":    {"f\n1\n2\n2\n", []string{"@@ f|-1", "@@ f|-2"}, "f\n2\n"},
		"lost anchor, one fit":  {"a\nb\n", []string{"@@ nowhere|-b"}, "a\n"},
		"shared context":        {"a\nb\nc\n", []string{"-a| b", " b|-c"}, "b\n"},
		"at the end":            {"x\nx\n", []string{"-x|+1|EOF"}, "x\n1\n"},
		"blank for the end":     {"a\nb\n", []string{" b| |+c"}, "a\nb\nc\n"},
		"append":                {"a\nb", []string{"+c"}, "a\nb\nc"},
		"insert after anchor":   {"a\nb\n", []string{"@@ a|+new"}, "a\nnew\nb\n"},
		"insert at the top":     {"a\r\n", []string{"+new| a"}, "new\r\na\r\n"},
		"empty file":            {"", []string{"+a"}, "a\n"},
		"remove all":            {"a\n", []string{"-a"}, ""},
		"mixed ends":            {"a\nb\r\nc\nd\r\n", []string{" a|+1|-b|-c|+B|+C|+2| d"}, "a\n1\nB\r\nC\n2\nd\r\n"},
		"mark seen through cat": {"\ufeffa\n", []string{"-\ufeffa|+\ufeffb"}, "\ufeffb\n"},
		"Latin-1 context":       {"caf\xe9\na\n", []string{" caf\ufffd|-a"}, "caf\xe9\n"},
	} {
		got, err := textedit.Patch([]byte(c.file), hunks(c.hunks...))
		if assert.NoError(t, err, name) {
			assert.Equal(t, c.want, string(got.Content), name)
		}
	}
}

func TestALooseMatchIsReported(t *testing.T) {
	got, err := textedit.Patch([]byte("a\nIt’s\nb\n"), hunks("-a", " It's|-b"))
	require.NoError(t, err)
	assert.Equal(t, "Hunk 2 was applied although the text at line 2 differs from it only in quotation marks: "+
		"it has \"’\" (U+2019) where you sent \"'\". From line 2 the file has:\nIt’s\nb", got.Note)
}

func TestAHunkThatDoesNotFitSaysWhy(t *testing.T) {
	for _, c := range []struct {
		file    string
		hunks   []string
		message string
	}{
		{"a\nb\n", []string{"-b", "-a"}, "hunk 2 was not found; it fits at line 1, which an earlier hunk has passed"},
		{"a\nlong line\n", []string{"-long"}, "only part of a line, and must have all of it. From line 2 the file has:\nlong line"},
		{"a\nreturn receive(x)\n", []string{"-return recevie(x)"}, "differently, at line 2. From line 2 the file has:\nreturn receive(x)"},
		{"a\n\nb\n", []string{" a|-b"}, "only in white space"},
		{"x\nx\n", []string{"@@ nowhere|-x"}, "fits at line 1 and further down"},
		{"def first():\n", []string{"@@ def frist():|+x"}, "its @@ line was not found"},
		{"a\n", []string{"+import", "-a"}, "hunk 1 has no context"},
		{"a\nb\n", []string{" |-b"}, "only in white space"},
		{"a\rb\r", []string{"-a"}, "carriage return"},
		{"caf\xe9\n", []string{"+é"}, "not UTF-8"},
		{"", []string{"-a"}, "the file is empty"},
	} {
		_, err := textedit.Patch([]byte(c.file), hunks(c.hunks...))
		assert.ErrorContains(t, err, c.message)
	}
}

func TestADiffOfTwoTextsTurnsOneIntoTheOther(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var before, after string
		var diff []textedit.Hunk
		end, inHunk := []string{"\n", "\r\n"}[random.IntN(2)], false
		for i := range 1 + random.IntN(30) {
			line, op := fmt.Sprint("line ", i), " -+x"[random.IntN(4)]
			if !inHunk && op == '+' {
				op = ' ' // a hunk needs an old line
			}
			if op != '+' {
				before += line + end
			}
			if op != '-' {
				after += line + end
			}
			if !inHunk && op != 'x' {
				diff = append(diff, textedit.Hunk{})
			}
			if inHunk = op != 'x'; inHunk {
				diff[len(diff)-1].Lines = append(diff[len(diff)-1].Lines, string(op)+line)
			}
		}
		got, err := textedit.Patch([]byte(before), diff)
		require.NoError(t, err)
		require.Equal(t, after, string(got.Content))
	}
}

// BenchmarkMiss times the diagnosis of a typo, which takes every pass over the file.
func BenchmarkMiss(b *testing.B) {
	for _, lines := range []int{150, 30_000, 300_000} {
		file, sent := []byte(numbered(0, lines)), strings.Replace(numbered(lines-9, lines-3), "compute", "comptue", 1)
		b.Run(fmt.Sprintf("%dKiB", len(file)>>10), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				_, err := textedit.Replace(file, sent, "x", false)
				require.ErrorContains(b, err, "closest")
			}
		})
	}
}

// BenchmarkHunks changes one line in a hundred.
func BenchmarkHunks(b *testing.B) {
	for _, lines := range []int{150, 30_000, 300_000} {
		file := []byte(numbered(0, lines))
		var diff []textedit.Hunk
		for i := 0; i < lines; i += 100 {
			diff = append(diff, hunks("-"+strings.TrimSuffix(numbered(i, i+1), "\n")+"|+new")...)
		}
		b.Run(fmt.Sprintf("%dKiB", len(file)>>10), func(b *testing.B) {
			b.SetBytes(int64(len(file)))
			for b.Loop() {
				_, err := textedit.Patch(file, diff)
				require.NoError(b, err)
			}
		})
	}
}
