package locktest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// A child is a copy of the test binary, led through its standard input and output.
type child struct {
	t     *testing.T
	cmd   *exec.Cmd
	in    io.Writer
	lines *bufio.Scanner
}

func startChild(t *testing.T, env ...string) *child {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = append(os.Environ(), env...)
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = cmd.Stdout
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // t's context has killed it by now
	return &child{t, cmd, in, bufio.NewScanner(out)}
}

// proceed ends the child's next wait. If it has failed, expect will say why.
func (c *child) proceed() { _, _ = c.in.Write([]byte{'\n'}) }

func (c *child) expect(word string) {
	var output strings.Builder
	for c.lines.Scan() {
		if c.lines.Text() == says+word {
			return
		}
		fmt.Fprintln(&output, c.lines.Text())
	}
	c.t.Fatalf("locktest: a child ended before it was %s:\n%s", word, &output)
}
