package textedit

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

// maxQuote bounds the file's text in a message.
const maxQuote = 2000

const loneCRAdvice = `the file's lines end in a carriage return alone, so write line breaks as \r in an Edit`

var lineNumbers = regexp.MustCompile(`\A( *\d+\t.*\n?)+\z`)

// whyMissing names the likeliest reason for which want is not in a file's text,
// and quotes what was probably meant. It takes linear time.
func whyMissing(file, want []byte) string {
	switch {
	case len(file) == 0:
		return "the file is empty, so use Write"
	case !isASCII(want) && !utf8.Valid(file):
		return "the file is not UTF-8 (it may be Latin-1), so choose text without non-ASCII characters"
	case !bytes.Contains(file, lf) && bytes.ContainsRune(file, '\r') && bytes.Contains(want, lf):
		return loneCRAdvice
	}
	f := newFolder(lookAlikes)
	foldedFile, foldedWant := f.fold(file), f.fold(want)
	if at := bytes.Index(foldedFile, foldedWant); at >= 0 && len(foldedWant) > 0 {
		ends := f.sources(file, at, at+len(foldedWant)-1)
		return describe(file, span{ends[0].start, ends[1].end}, want)
	}
	if lineNumbers.Match(want[:min(len(want), maxQuote)]) {
		return "it has the line numbers of Read, which are not part of the file"
	}
	if like, focus, ok := mostAlike(foldedFile, foldedWant); ok {
		found := f.sources(file, like.start, focus, like.end-1)
		return fmt.Sprintf("the closest text is spelled or worded differently, at line %d. %s",
			lineOf(file, found[1].start), quote(file, span{found[0].start, found[2].end}, found[1].start))
	}
	return "Read the file, and copy the text exactly, with its white space and without the line numbers"
}

// describe says how want differs from its look-alike in the file.
func describe(file []byte, alike span, want []byte) string {
	have, want := bytes.ReplaceAll(file[alike.start:alike.end], crlf, lf), bytes.ReplaceAll(want, crlf, lf)
	core := bytes.TrimSpace(want)
	causes, detail, focus := "white space or line ends", "", alike.start
	if !bytes.Equal(have, core) {
		same := commonPrefix(have, core)
		causes = differences(have, core)
		has, sent := contrast(have, core, same)
		detail = fmt.Sprintf(": it has %s where you sent %s", has, sent)
		focus += same + bytes.Count(file[alike.start:alike.start+same], crlf) // near enough
	} else if unicode.IsSpace(rune(want[0])) && !bytes.HasSuffix(file[:alike.start], want[:bytes.Index(want, core)]) {
		causes = "white space (indentation)"
	}
	return fmt.Sprintf("the text at line %d differs from it only in %s%s. %s", lineOf(file, alike.start), causes, detail, quote(file, alike, focus))
}

// differences names the variations that it takes to make two look-alikes equal.
func differences(a, b []byte) string {
	var names []string
	needed := lookAlikes
	for _, v := range slices.Backward(lookAlikes) {
		others := slices.DeleteFunc(slices.Clone(needed), func(other variation) bool { return other.name == v.name })
		if f := newFolder(others); bytes.Equal(f.fold(a), f.fold(b)) {
			needed = others
		}
	}
	for _, v := range needed {
		names = append(names, v.name)
	}
	if len(names) == 1 && names[0] == whiteSpace.name && bytes.Equal(unindented(a), unindented(b)) {
		return "white space (indentation)"
	}
	return strings.Join(names, " and ")
}

func unindented(text []byte) (out []byte) {
	for line := range bytes.Lines(text) {
		out = append(out, bytes.TrimLeft(line, " \t")...)
	}
	return out
}

// commonPrefix returns the length of the whole characters with which both begin.
func commonPrefix(a, b []byte) int {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	for same > 0 && same < len(a) && !utf8.RuneStart(a[same]) {
		same--
	}
	return same
}

// contrast spells out what a and b have at an offset: the runs of white space
// there if either has one, and else a character with its combining marks.
func contrast(a, b []byte, at int) (inA, inB string) {
	afterSpace := func(text []byte) []byte { return bytes.TrimLeftFunc(text[at:], unicode.IsSpace) }
	if len(afterSpace(a)) < len(a)-at || len(afterSpace(b)) < len(b)-at {
		start := len(bytes.TrimRight(a[:at], " \t"))
		return spell(a[start : len(a)-len(afterSpace(a))]), spell(b[start : len(b)-len(afterSpace(b))])
	}
	character := func(text []byte) []byte {
		_, size := utf8.DecodeRune(text[at:])
		return text[at : len(text)-len(bytes.TrimLeftFunc(text[at+size:], unicode.IsMark))]
	}
	return spell(character(a)), spell(character(b))
}

// spell quotes a few characters, with their code points unless they are ASCII.
func spell(part []byte) string {
	const most = 60
	if len(part) > most {
		return spell(part[:text.RuneStart(part, most)]) + "…"
	}
	switch {
	case len(part) == 0:
		return "nothing"
	case isASCII(part):
		return fmt.Sprintf("%q", part)
	}
	return fmt.Sprintf("%q (%s)", part, strings.Trim(fmt.Sprintf("%U", bytes.Runes(part)), "[]"))
}

// quote returns the whole lines of part, or as much of them as fits around focus.
func quote(file []byte, part span, focus int) string {
	start, end := bytes.LastIndexByte(file[:part.start], '\n')+1, len(file)
	if i := bytes.IndexByte(file[part.end:], '\n'); i >= 0 {
		end = part.end + i
	}
	from := max(start, min(focus-maxQuote/2, end-maxQuote))
	to := min(end, from+maxQuote)
	before, after := "", ""
	if from > start {
		before, from = "…", text.RuneStart(file, from)
	}
	if to < end {
		after, to = "…", text.RuneStart(file, to)
	}
	shown := bytes.TrimSuffix(bytes.ReplaceAll(file[from:to], crlf, lf), crlf[:1])
	return fmt.Sprintf("From line %d the file has:\n%s%s%s", lineOf(file, from), before, bytes.ToValidUTF8(shown, []byte("\uFFFD")), after)
}

func lineOf(file []byte, offset int) int { return 1 + bytes.Count(file[:offset], lf) }
