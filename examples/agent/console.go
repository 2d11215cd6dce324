package main

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

// A console is the terminal. It asks one question at a time, and holds other
// output back meanwhile, so that nothing scrolls the question away.
type console struct {
	lines   chan string
	readErr error // set before lines is closed
	closed  chan struct{}

	mu      sync.Mutex
	out     io.Writer
	midLine bool
	margin  string           // of the open line, if that is a command's output
	held    *strings.Builder // nil unless a question is open
}

func newConsole(in io.Reader, out io.Writer) *console {
	c := &console{lines: make(chan string), closed: make(chan struct{}), out: out}
	go func() { // a read of the terminal cannot be canceled, but a wait for this can
		defer close(c.lines)
		scanner := bufio.NewScanner(in)
		scanner.Buffer(nil, 1<<20)
		for scanner.Scan() {
			select {
			case c.lines <- scanner.Text():
			case <-c.closed:
				return
			}
		}
		c.readErr = scanner.Err()
	}()
	return c
}

func (c *console) close() { close(c.closed) }

// print continues the current line.
func (c *console) print(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.write(text)
}

// line prints text on a line of its own.
func (c *console) line(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endLine()
	c.write(text + "\n")
}

// live prints a piece of a command's output, with margin before each line. Only
// so much of it is held back behind a question.
func (c *console) live(margin, text string) {
	const maxHeld = 64 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil && c.held.Len() > maxHeld {
		return
	}
	for line := range strings.Lines(lineEnds.Replace(text)) {
		if c.margin != margin {
			c.endLine()
			line = margin + line
		}
		c.write(line)
		if c.midLine {
			c.margin = margin
		}
	}
}

// lineEnds gives each frame of a progress bar a line, so that none can hide another.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// ask returns the user's next line, or io.EOF.
func (c *console) ask(ctx context.Context, question string) (reply string, err error) {
	c.mu.Lock()
	c.endLine()
	c.write(question)
	c.held, c.midLine = new(strings.Builder), false
	c.mu.Unlock()

	select {
	case line, ok := <-c.lines:
		if reply = strings.TrimSpace(line); !ok {
			err = cmp.Or(c.readErr, io.EOF)
		}
	case <-ctx.Done():
		err = ctx.Err()
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.held.String()
	if c.held = nil; err != nil {
		held = "\n" + held // the user did not end the line
	}
	c.write(held)
	return reply, err
}

func (c *console) endLine() {
	if c.midLine {
		c.write("\n")
	}
}

func (c *console) write(text string) {
	if text == "" {
		return
	}
	c.midLine, c.margin = !strings.HasSuffix(text, "\n"), ""
	if c.held != nil {
		c.held.WriteString(text)
		return
	}
	_, _ = io.WriteString(c.out, printable(text))
}

// printable spells out whatever could move the cursor, recolor or reorder text.
func printable(text string) string {
	var safe strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

func oneLine(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }
