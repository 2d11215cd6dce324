package search

import (
	"io"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repeated reads as so many copies of a text.
func repeated(text string, copies int) io.Reader {
	parts := make([]io.Reader, copies)
	for i := range parts {
		parts[i] = strings.NewReader(text)
	}
	return io.MultiReader(parts...)
}

// searchStream searches a file with the given content, and also returns the bytes that took.
func searchStream(t *testing.T, q Query, content ...io.Reader) (*Result, uint64) {
	s := newSearcher(t, map[string]string{"f": ""})
	s.spyOnFiles(func(string) (io.Reader, error) { return io.MultiReader(content...), nil })
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	result := search(t, s, q)
	runtime.ReadMemStats(&after)
	return result, after.TotalAlloc - before.TotalAlloc
}

func TestTwoGigabytesTakeLittleMemory(t *testing.T) {
	mebibyte := strings.Repeat(strings.Repeat("x", 63)+"\n", 1<<14)
	result, allocated := searchStream(t, grep(t, "Zebra", Lines), repeated(mebibyte, 2048), strings.NewReader("Zebra"))
	assert.Equal(t, []Line{{Number: 1<<25 + 1, Match: true, Text: "Zebra"}}, result.Files[0].Lines)
	assert.Less(t, allocated, uint64(1<<20))
}

func TestAMillionMatchesTakeLittleMemory(t *testing.T) {
	q := grep(t, "hit", Lines)
	q.Keep = 10_000
	result, allocated := searchStream(t, q, repeated(strings.Repeat("hit\n", 1000), 1000))
	assert.Equal(t, 1_000_000, result.TotalCount)
	assert.Less(t, allocated, uint64(1<<20))
}

func TestALineTooLongToHoldIsSkippedAndReported(t *testing.T) {
	long := repeated(strings.Repeat("needle x", 1<<17), 3*MaxHeld>>20)
	result, allocated := searchStream(t, grep(t, "needle", Lines), strings.NewReader("needle 1\n"), long, strings.NewReader("\nneedle 3\n"))
	assert.Equal(t, []Line{{Number: 1, Match: true, Text: "needle 1"}, {Number: 3, Match: true, Text: "needle 3"}}, result.Files[0].Lines)
	assert.Equal(t, Gap{Count: 1, First: "f"}, result.Partial)
	assert.Less(t, allocated, uint64(2*MaxHeld))
}

func TestAMultilineSearchTakesAHugeFileInPieces(t *testing.T) {
	re, err := Compile(`one\ntwo`, false, true)
	require.NoError(t, err)
	filler := repeated(strings.Repeat("1234567\n", 1<<17), MaxHeld>>20)
	result, _ := searchStream(t, Query{Path: ".", Regexp: re, Detail: Lines, Keep: 100}, filler, strings.NewReader("one\ntwo\n"))
	assert.Equal(t, MaxHeld/8+1, result.Files[0].Lines[0].Number)
	assert.Equal(t, Gap{Count: 1, First: "f"}, result.Partial)
}

func TestAMatchThatCouldTakeLongCanBeInterrupted(t *testing.T) {
	re := grep(t, `a{900}|\Bb`, Paths).Regexp
	line := []byte(strings.Repeat("x", 1<<16) + "b")
	var stopped atomic.Bool
	assert.True(t, re.match(line, &stopped))
	stopped.Store(true)
	assert.False(t, re.match(line, &stopped))
	_, _, found := re.find(line, 0, &stopped)
	assert.False(t, found)
}
