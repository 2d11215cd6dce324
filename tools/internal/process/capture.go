package process

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/toolbatch/toolbatch/internal/text"
)

// A Capture keeps a command's output as a terminal would leave it: without
// escape codes, and with only the last frame of a progress bar. Of a long text
// it keeps the start and the end. Its memory is bounded, and what it keeps does
// not depend on how the output was split into writes. The zero value is ready,
// and it is safe for concurrent use.
type Capture struct {
	mu      sync.Mutex
	partial []byte // the start of a character whose rest is yet to come
	decoder decoder
	screen  screen
	watch   func(string)
}

// Watch has f called with what is yet to be taken, and then with the text of each
// write. A nil f ends that.
// The text is valid UTF-8 with no escape codes. Carriage returns and backspaces
// are left in it. When Watch returns, the earlier f is not running.
func (c *Capture) Watch(f func(string)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watch = f
	if f != nil && len(c.screen.text) > 0 {
		f(c.screen.String())
	}
}

// Write never fails.
func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	data := p
	if len(c.partial) > 0 {
		data = append(c.partial, p...)
	}
	end := len(data)
	if end > 0 {
		if last := text.RuneStart(data, end-1); !utf8.FullRune(data[last:]) {
			end = last
		}
	}
	var live strings.Builder
	c.decoder.decode(data[:end], c.screen.command, func(plain []byte) {
		c.screen.print(plain)
		if c.watch != nil {
			live.Write(plain)
		}
	})
	c.partial = append([]byte(nil), data[end:]...)
	if live.Len() > 0 {
		c.watch(valid(live.String()))
	}
	return len(p), nil
}

// Peek returns the output since the last Take, as valid UTF-8.
func (c *Capture) Peek() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.screen.String()
}

// Take is like Peek, and forgets what it returns. final says that no more is to
// come, so half a character is not held back.
func (c *Capture) Take(final bool) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if final {
		c.screen.print(c.partial)
		c.partial = nil
	}
	output := c.screen.String()
	c.screen = screen{}
	return output
}

func valid(s string) string {
	if utf8.ValidString(s) { // many times faster than the repair
		return s
	}
	return strings.ToValidUTF8(s, "\uFFFD")
}
