package page

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/internal/text"
)

const (
	maxPageBytes = 128 << 10
	maxPageLine  = 2000 // bytes, unless the line is asked for alone
)

// A printer numbers the lines of one page.
type printer struct {
	first, limit int
	countRest    bool // whether the file is small enough to count its lines

	next    int // the line after the page, or 0 at the end of the file
	out     strings.Builder
	cut     []int // the lines that are shown in part
	garbled bool
}

// render returns the page and its notes. size is a hint.
func (p *printer) render(r *bufio.Reader, size int64) (Page, error) {
	skipped, err := skipLines(r, p.first-1)
	if err != nil {
		return Page{}, err
	}
	p.out.Grow(int(min(size+size/3+64, int64(min(p.limit, maxPageBytes))*64, maxPageBytes)))
	width := maxPageLine
	if p.limit == 1 {
		width = maxPageBytes
	}
	shown := 0
	for ; ; shown++ {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Page{}, err
		}
		if shown == p.limit || p.out.Len() >= maxPageBytes {
			p.next = p.first + shown
			break
		}
		line, length, err := readLine(r, width)
		if err != nil {
			return Page{}, err
		}
		p.addLine(p.first+shown, line, length)
	}
	switch {
	case shown == 0 && skipped == 0:
		const note = "[The file is empty.]"
		return Page{Text: note, Notes: note, View: ledger.View{Text: note, First: 1, ToEnd: true}}, nil
	case shown == 0:
		note := fmt.Sprintf("[The file ends at line %d, before offset %d.]", skipped, p.first)
		return Page{Text: note, Notes: note, Partial: true}, nil
	}
	lines := p.out.Len()
	err = p.addNotes(r)
	all := p.out.String()
	return Page{
		Text: all, Notes: strings.TrimSuffix(all[lines:], "\n"), Partial: p.first > 1 || p.next > 0 || len(p.cut) > 0,
		View: ledger.View{Text: all[:lines], First: p.first, Cut: p.cut, ToEnd: p.next == 0},
	}, err
}

func (p *printer) addLine(number int, line []byte, length int64) {
	if rest := length - int64(len(line)); rest > 0 {
		p.cut = append(p.cut, number)
		line = fmt.Appendf(slices.Clip(line), "… [%d more bytes]", rest)
	}
	if !utf8.Valid(line) {
		p.garbled = true
		line = []byte(string(bytes.Runes(line)))
	}
	// One write for each line is quicker than one for each part.
	var digitSpace [20]byte
	var rowSpace [160]byte
	digits := strconv.AppendInt(digitSpace[:0], int64(number), 10)
	row := append(append(rowSpace[:0], "      "[min(len(digits), 6):]...), digits...)
	p.out.Write(append(append(append(row, '\t'), line...), '\n'))
}

func (p *printer) addNotes(r *bufio.Reader) error {
	if p.garbled {
		p.out.WriteString("[The file is not UTF-8: each \uFFFD stands for a byte in another encoding, such as Latin-1.]\n")
	}
	if strings.Contains(p.out.String(), "\r") {
		p.out.WriteString("[Some lines hold a carriage return with no line feed, which does not end a line here. In Edit, write it as \\r.]\n")
	}
	if len(p.cut) > 0 && p.limit == 1 {
		p.out.WriteString("[The line is too long to show whole. Grep can search all of it.]\n")
	} else if len(p.cut) > 0 {
		p.out.WriteString("[Long lines were cut. To see more of one, Read it alone, with its number as offset and limit=1.]\n")
	}
	if p.next == 0 {
		return nil
	}
	fmt.Fprintf(&p.out, "[Lines %d-%d", p.first, p.next-1)
	if p.countRest {
		rest, err := skipLines(r, -1)
		if err != nil {
			return err
		}
		fmt.Fprintf(&p.out, " of %d", p.next-1+rest)
	}
	fmt.Fprintf(&p.out, ". To go on, Read with offset=%d.]\n", p.next)
	return nil
}

// skipLines discards n lines, or all if n is negative, and returns how many there were.
func skipLines(r *bufio.Reader, n int) (skipped int, err error) {
	for inLine := false; skipped != n; {
		if _, err := r.Peek(1); errors.Is(err, io.EOF) {
			if inLine {
				skipped++
			}
			break
		} else if err != nil {
			return 0, err
		}
		chunk, _ := r.Peek(r.Buffered())
		count := bytes.Count(chunk, []byte("\n"))
		if n >= 0 && count >= n-skipped {
			for ; skipped < n; skipped++ {
				_, _ = r.ReadSlice('\n') // it is in the buffer
			}
			break
		}
		skipped, inLine = skipped+count, chunk[len(chunk)-1] != '\n'
		_, _ = r.Discard(len(chunk))
	}
	return skipped, nil
}

// readLine consumes a line, and returns its length and at most width bytes of
// it, both without the line end. The bytes are valid until the next read.
func readLine(r *bufio.Reader, width int) (line []byte, length int64, err error) {
	line, more, err := r.ReadLine()
	length = int64(len(line))
	if more {
		line = bytes.Clone(line)
	}
	for more && err == nil {
		var part []byte
		part, more, err = r.ReadLine()
		if length += int64(len(part)); len(line) <= width {
			line = append(line, part...)
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, 0, err
	}
	return cutAtRune(line, width), length, nil
}

// cutAtRune returns at most n bytes from the start of data, without splitting a character.
func cutAtRune(data []byte, n int) []byte {
	if len(data) <= n {
		return data
	}
	return data[:text.RuneStart(data, n)]
}
