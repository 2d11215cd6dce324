package preflight

import (
	"regexp"
	"strings"
)

var (
	// A list item starts with a bullet or a number.
	listMarker = regexp.MustCompile(`^(?:[-+*]|\d{1,9}[.)])(?: +|$)`)
	heading    = regexp.MustCompile(`^#{1,6}(?: |$)`)
)

// blocks is the state of a pass over the lines of Markdown text.
type blocks struct {
	paragraphs []string
	open       strings.Builder // the paragraph so far
	items      []int           // the column of the content of each open list item
	fence      string          // of the open code block
	fenceQuote int             // how many ">" preceded that fence
	comment    bool
}

// prose returns the paragraphs of text, without code blocks and comment blocks.
func prose(text string) []string {
	var b blocks
	for line := range strings.SplitSeq(strings.ReplaceAll(text, "\t", "    "), "\n") {
		b.add(line)
	}
	b.endParagraph()
	return b.paragraphs
}

func (b *blocks) add(line string) {
	quotes := 0
	for (b.fence == "" || quotes < b.fenceQuote) && strings.HasPrefix(strings.TrimLeft(line, " "), ">") {
		_, line, _ = strings.Cut(line, ">")
		line = strings.TrimPrefix(line, " ")
		quotes++
	}
	if quotes < b.fenceQuote {
		b.fence, b.fenceQuote = "", 0
	}
	rest := strings.TrimLeft(line, " ")
	column := len(line) - len(rest)
	switch {
	case b.comment:
		b.skipComment(rest)
	case b.fence != "":
		if column < b.margin()+4 && strings.HasPrefix(rest, b.fence) && strings.TrimSpace(strings.TrimLeft(rest, b.fence[:1])) == "" {
			b.fence, b.fenceQuote = "", 0
		}
	case rest == "":
		b.endParagraph()
	default:
		b.addText(rest, column, quotes)
	}
}

// addText takes a line that is not blank, and not in a fence or a comment.
func (b *blocks) addText(rest string, column, quotes int) {
	for column < b.margin() {
		b.items = b.items[:len(b.items)-1]
	}
	if column >= b.margin()+4 && b.open.Len() == 0 {
		return // indented code
	}
	for marker := listMarker.FindString(rest); marker != ""; marker = listMarker.FindString(rest) {
		b.endParagraph()
		rest, column = rest[len(marker):], column+len(marker)
		b.items = append(b.items, column)
	}
	switch fence := openingFence(rest); {
	case fence != "":
		b.endParagraph()
		b.fence, b.fenceQuote = fence, quotes
	case strings.HasPrefix(rest, "<!--"):
		b.endParagraph()
		b.skipComment(rest)
	case heading.MatchString(rest):
		b.endParagraph()
		b.paragraphs = append(b.paragraphs, rest)
	default:
		b.open.WriteString(rest + "\n")
	}
}

func (b *blocks) skipComment(line string) {
	_, after, ended := strings.Cut(line, "-->")
	b.comment = !ended
	b.paragraphs = append(b.paragraphs, after)
}

// margin is the column from which the indentation of a line counts.
func (b *blocks) margin() int {
	if len(b.items) == 0 {
		return 0
	}
	return b.items[len(b.items)-1]
}

func (b *blocks) endParagraph() {
	if b.open.Len() > 0 {
		b.paragraphs = append(b.paragraphs, b.open.String())
		b.open.Reset()
	}
}

// openingFence returns the backticks or tildes with which line opens a code block.
func openingFence(line string) string {
	if info := strings.TrimLeft(line, "`"); len(line)-len(info) >= 3 && !strings.Contains(info, "`") {
		return line[:len(line)-len(info)]
	}
	if info := strings.TrimLeft(line, "~"); len(line)-len(info) >= 3 {
		return line[:len(line)-len(info)]
	}
	return ""
}

// delimiter matches what opens or closes a code span or a comment.
var delimiter = regexp.MustCompile("`+|<!--|-->")

// withoutSpans puts a NUL in the place of each code span and comment of a paragraph.
func withoutSpans(paragraph string) string {
	// Where each delimiter occurs. Searching the text for each would be quadratic.
	all := delimiter.FindAllStringIndex(paragraph, -1)
	places := map[string][]int{}
	for _, at := range all {
		text := paragraph[at[0]:at[1]]
		places[text] = append(places[text], at[0])
	}
	var out strings.Builder
	done := 0
	for _, at := range all {
		if at[0] < done {
			continue
		}
		closer := paragraph[at[0]:at[1]]
		switch {
		case closer == "-->":
			continue
		case closer == "<!--":
			closer = "-->"
		case strings.HasSuffix(paragraph[done:at[0]], `\`):
			closer = closer[1:] // the first backtick is escaped
		}
		for len(places[closer]) > 0 && places[closer][0] < at[1] {
			places[closer] = places[closer][1:]
		}
		if len(places[closer]) > 0 {
			out.WriteString(paragraph[done:at[0]] + "\x00")
			done = places[closer][0] + len(closer)
		}
	}
	return out.String() + paragraph[done:]
}
