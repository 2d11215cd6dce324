package process

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	textutil "github.com/toolbatch/toolbatch/internal/text"
)

// captureEnd is how many bytes are kept from each end of a command's output.
const captureEnd = 16 << 10

// A Capture keeps the start and the end of what is written to it. It is safe for concurrent use.
type Capture struct {
	mu         sync.Mutex
	head, tail []byte
	total      int64
}

func (c *Capture) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.total += int64(len(p))
	// The head has a few bytes to spare, to tell where its last character ends.
	n := min(len(p), captureEnd+utf8.UTFMax-len(c.head))
	c.head = append(c.head, p[:n]...)
	if c.tail = append(c.tail, p[n:]...); len(c.tail) > 2*captureEnd {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-captureEnd:]...)
	}
	return len(p), nil
}

// String returns the output as valid UTF-8, with a note in place of what was cut.
func (c *Capture) String() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.head) + string(c.tail)
	if c.total > int64(len(c.head)+captureEnd) {
		head := c.head[:textutil.RuneStart(c.head, captureEnd)]
		tail := bytes.TrimLeft(c.tail[len(c.tail)-captureEnd:], "\uFFFD") // also trims half a character
		text = fmt.Sprintf("%s\n[%d bytes of output were cut here. To see them, send the output to a file and Read it.]\n%s",
			head, c.total-int64(len(head)+len(tail)), tail)
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}
