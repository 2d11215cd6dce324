package process

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// captured writes output in pieces of a size, and returns what is kept and what was watched.
func captured(output string, size int) (kept, live string) {
	var c Capture
	var watched strings.Builder
	c.Watch(func(text string) { watched.WriteString(text) })
	for len(output) > 0 {
		n, _ := c.Write([]byte(output[:min(size, len(output))]))
		output = output[n:]
	}
	return c.Take(true), watched.String()
}

var cleaned = map[string]string{
	"a\r\nb\r\n\r\n": "a\r\nb\r\n\r\n",
	"\x1b[1;31mred\x1b[m \x1b[38:5:9mx\x1b(B\x1b[0m":     "red x",
	"+a\x1b[41m\r\x1b[m\n":                               "+a\r\n",
	"\x1b[01;31m\x1b[Khit\x1b[m\x1b[K rest":              "hit rest",
	"\x1b]0;title\a\x1b]8;;http://a\x1b\\link\x1b]8;;\a": "link",
	"\x1b]never ended\nnext":                             "\nnext",
	"\x1b[?25lone\n\x1b[2J\x1b[Htwo\x1bc":                "one\ntwo",
	"a\x1b\nb\x1bé":                                      "a\nbé",
	"100%\r":                                             "100%",
	"é\xff\xc3":                                          "é\uFFFD",
}

var overwritten = map[string]string{
	"10% done\r20%\r100%\nend\n":                  "100%\nend\n",
	"a\n\x1b[2K\x1b[1G1\x1b[2K\x1b[1G2\n":         "a\n2\n",
	"wait\r\x1b[K\n":                              "\r\n",
	"one\x1b[999Dtwo\n":                           "two\n",
	"é\b|\b/\bok N\bNA\bA\n":                      "ok NA\n",
	"top\na 1\nb 1\n\x1b[2Aa 2\nb 2\n":            "top\na 2\nb 2\n",
	"a 1\nb 1\n\x1b[2A\x1b[2K\ra 2\x1b[2Bend\n":   "a 2\nb 1\nend\n",
	"top\na\nb\n\x1b[2F\x1b[Jc\n":                 "top\nc\n",
	"a\n\x1b[2K\x1b[1A\x1b[2K\x1b[Gb\n\x1b[99B\b": "b\n",
}

func TestCaptureShowsWhatATerminalWould(t *testing.T) {
	for _, size := range []int{1, 1 << 20} {
		for output, want := range cleaned {
			got, _ := captured(output, size)
			assert.Equal(t, want, got, "%q", output)
		}
		for output, want := range overwritten {
			got, _ := captured(output, size)
			assert.Equal(t, want+overwrittenNote, got, "%q", output)
		}
	}
}

func TestAWarningBetweenFramesIsKept(t *testing.T) {
	for _, frame := range []string{"\r\x1b[32m%s\x1b[0m", "%s\r", "\x1b[1A\x1b[2K%s\n"} {
		frames := "\n" + strings.Repeat(fmt.Sprintf(frame, strings.Repeat("#", 60)), 3000)
		got, _ := captured(frames+"warning: low disk\n"+frames, 4096)
		assert.Contains(t, got, "warning: low disk\n")
		assert.Less(t, len(got), 400)
	}
}

func TestACutCountsWhatIsGone(t *testing.T) {
	note := regexp.MustCompile(`\n\[(\d+) bytes of output were cut.*\]\n`)
	for _, runes := range []int{10_922, 10_923, 19_115, 19_116, 500_000} {
		output := strings.Repeat("€", runes)
		got, live := captured(output, 1000)
		require.Equal(t, output, live)
		require.NotContains(t, got, "\uFFFD")
		if len(output) <= 2*keptEnd {
			require.Equal(t, output, got)
			continue
		}
		cut, err := strconv.Atoi(note.FindStringSubmatch(got)[1])
		require.NoError(t, err)
		assert.Equal(t, len(output), cut+len(note.ReplaceAllString(got, "")))
	}
}

func TestTakeHoldsBackHalfACharacterOrEscape(t *testing.T) {
	var c Capture
	for _, step := range [][2]string{{"a\xc3", "a"}, {"\xa9\x1b[3", "é"}, {"1mb", "b"}} {
		fmt.Fprint(&c, step[0])
		assert.Equal(t, step[1], c.Take(false))
	}
}

// checkCapture tests what holds for any output.
func checkCapture(t require.TestingT, output string, size int) {
	whole, live := captured(output, len(output)+1)
	pieces, _ := captured(output, size)
	require.Equal(t, whole, pieces)
	require.True(t, utf8.ValidString(whole) && utf8.ValidString(live))
	require.NotContains(t, whole+live, "\x1b")
	if len(output) <= 2*keptEnd && !strings.ContainsAny(output, "\x1b\r\b") {
		require.Equal(t, valid(output), whole)
	}
	var c Capture
	fmt.Fprint(&c, output)
	require.LessOrEqual(t, len(c.screen.text), 5*keptEnd)
	require.LessOrEqual(t, len(c.screen.below), maxRows)
}

func FuzzCapture(f *testing.F) {
	for _, seeds := range []map[string]string{cleaned, overwritten} {
		for output := range seeds {
			f.Add(output, uint8(0))
		}
	}
	f.Fuzz(func(t *testing.T, output string, size uint8) { checkCapture(t, output, int(size)+1) })
}

// The fuzzer's inputs are too short to reach the limits.
func TestLongOutputDoesNotDependOnItsWrites(t *testing.T) {
	codes := []string{"\r", "\n", "\b", "\x1b[A", "\x1b[200A", "\x1b[3B", "\x1b[K", "\x1b[2K", "\x1b[J", "\x1b[9999D", "\x1b]", "\x1b[", "\xe2"}
	fillers := []string{"x", "€", "line\n", "\b", "\x80", "a\r\n"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		var output strings.Builder
		for range random.IntN(60) {
			output.WriteString(codes[random.IntN(len(codes))])
			if random.IntN(3) == 0 {
				output.WriteString(strings.Repeat(fillers[random.IntN(len(fillers))], random.IntN(1<<random.IntN(16))))
			}
		}
		checkCapture(t, output.String(), 1+random.IntN(700))
	}
}

func BenchmarkCapture(b *testing.B) {
	for _, kind := range []struct{ name, unit string }{
		{"text", "ok  \texample.com/project/package\t0.012s\n"},
		{"colour", "\x1b[32mok\x1b[0m  \texample.com/project/package\t0.012s\n"},
		{"frames", "\r\x1b[K[=========>          ] 47%"},
	} {
		chunk := []byte(strings.Repeat(kind.unit, 1+32<<10/len(kind.unit)))
		for _, chunks := range []int{1, 100} {
			b.Run(fmt.Sprintf("%s/%dKiB", kind.name, chunks*len(chunk)>>10), func(b *testing.B) {
				b.SetBytes(int64(chunks * len(chunk)))
				b.ReportAllocs()
				for b.Loop() {
					var c Capture
					for range chunks {
						_, _ = c.Write(chunk)
					}
					c.Take(true)
				}
			})
		}
	}
}
