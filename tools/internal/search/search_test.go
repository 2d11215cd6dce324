package search

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newSearcher(t *testing.T, files map[string]string) *Searcher {
	root, err := os.OpenRoot(t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { root.Close() })
	for name, content := range files {
		require.NoError(t, root.MkdirAll(filepath.Dir(name), 0o755))
		require.NoError(t, root.WriteFile(name, []byte(content), 0o644))
	}
	return New(root, nil)
}

// bothWays runs test with this system's way to open folders, and with the portable one.
func bothWays(t *testing.T, files map[string]string, test func(*testing.T, *Searcher)) {
	t.Run("native", func(t *testing.T) { test(t, newSearcher(t, files)) })
	t.Run("portable", func(t *testing.T) {
		s := newSearcher(t, files)
		s.open = func(_ *os.File, dir string) (folder, error) { return openRootFolder(s.root, dir) }
		test(t, s)
	})
}

// A spy stands between a search and a folder.
type spy struct {
	folder
	dir    string
	onOpen func(path string) (io.Reader, error) // may supply the content
}

func (s spy) open(name string) (io.ReadCloser, error) {
	if content, err := s.onOpen(s.dir + name); content != nil || err != nil {
		return io.NopCloser(content), err
	}
	return s.folder.open(name)
}

func (s *Searcher) spyOnFiles(onOpen func(path string) (io.Reader, error)) {
	open := s.open
	s.open = func(top *os.File, dir string) (folder, error) {
		f, err := open(top, dir)
		return spy{f, dir, onOpen}, err
	}
}

func grep(t *testing.T, pattern string, detail Detail) Query {
	re, err := Compile(pattern, false, false)
	require.NoError(t, err)
	return Query{Path: ".", Regexp: re, Detail: detail, Keep: math.MaxInt}
}

func search(t *testing.T, s *Searcher, q Query) *Result {
	result, err := s.Search(t.Context(), q)
	require.NoError(t, err)
	return result
}

func paths(r *Result) (list []string) {
	for _, f := range r.Files {
		list = append(list, f.Path)
	}
	return list
}

// forASCIIWords respells text so that regexp's \b sees the words that ours does.
func forASCIIWords(text, pattern string) string {
	if strings.Contains(pattern, `\b`) {
		return strings.ReplaceAll(text, "é", "e")
	}
	return text
}

// plainLines is the slow and obvious way to get what a search for Lines gives.
func plainLines(content, pattern string, q Query) (lines []Line, count int) {
	content = strings.ReplaceAll(content, "\r\n", "\n")
	texts := strings.Split(strings.TrimSuffix(content, "\n"), "\n")
	matches := make([]bool, len(texts))
	content = forASCIIWords(content, pattern)
	if q.Regexp.multiline {
		for _, at := range regexp.MustCompile("(?ms)"+pattern).FindAllStringIndex(content, -1) {
			first := strings.Count(content[:at[0]], "\n")
			last := first + strings.Count(content[at[0]:max(at[0], at[1]-1)], "\n")
			for i := first; i <= last && i < len(texts); i++ {
				matches[i] = true
			}
		}
	} else {
		re := regexp.MustCompile(pattern)
		for i, text := range texts {
			matches[i] = re.MatchString(forASCIIWords(text, pattern))
		}
	}
	for i, text := range texts {
		if slices.Contains(matches[max(0, i-q.After):min(len(texts), i+q.Before+1)], true) {
			lines = append(lines, Line{Number: i + 1, Match: matches[i], Text: text})
		}
		if matches[i] {
			count++
		}
	}
	return lines, count
}

func TestLinesAndContextAreThoseOfPlainRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	words := []string{"a", "b", "ab", "Zq", "é", " ", "\t", "42", "\n", "\n", "\r\n"}
	patterns := []string{`Zq`, `Zq4`, `^a`, `b$`, `^$`, `\bab\b`, `(?i)zQÉ`, `\d+\s+Z`, `é.*?q`, `\s+$`, `a*`, `^Zq|é42$`, `[^a]Zq\B`, `\b\Qab`}
	s := newSearcher(t, nil)
	total := 0
	for round := range 1500 {
		var content strings.Builder
		size := 1 + r.IntN(300)
		if round%150 < 2 {
			size = 2*chunkSize + r.IntN(3) - 1
		}
		for content.Len() < size {
			content.WriteString(words[r.IntN(len(words))])
		}
		require.NoError(t, s.root.WriteFile("f", []byte(content.String()), 0o644))

		pattern := patterns[r.IntN(len(patterns))]
		re, err := Compile(pattern, false, round%2 == 1 && size < chunkSize)
		require.NoError(t, err)
		q := Query{Path: "f", Regexp: re, Detail: Lines, Before: r.IntN(4), After: r.IntN(4), Keep: math.MaxInt}
		want, count := plainLines(content.String(), pattern, q)
		got := search(t, s, q)
		require.Equal(t, count, got.TotalCount, "%q in round %d", pattern, round)
		if total += count; count > 0 {
			require.Equal(t, want, got.Files[0].Lines, "%q in round %d", pattern, round)
		}
	}
	assert.Greater(t, total, 1500)
}

func TestMultilineMatchesAreCountedAsRegexpCountsThem(t *testing.T) {
	content := "aaé ab\n\naa\xffa" + strings.Repeat("é", 100) + "ab aab"
	s := newSearcher(t, map[string]string{"f": content})
	for _, pattern := range []string{`^a`, `\Aa`, `\ba`, `\Ba`, `a*`, `\b`, `.`, `b.*?a`, `.ab`} {
		re, err := Compile(pattern, false, true)
		require.NoError(t, err)
		want := regexp.MustCompile("(?ms)"+pattern).FindAllString(forASCIIWords(content, pattern), -1)
		assert.Equal(t, len(want), search(t, s, Query{Path: "f", Regexp: re, Detail: Counts}).TotalCount, pattern)
	}
}

func TestContextReachesAcrossPiecesOfAFile(t *testing.T) {
	line := strings.Repeat("x", 399) + "\n"
	content := strings.Repeat(line, 900) + "needle\n" + strings.Repeat(line, 900)
	q := grep(t, "needle", Lines)
	q.Before, q.After = 500, 500
	want, _ := plainLines(content, "needle", q)
	assert.Equal(t, want, search(t, newSearcher(t, map[string]string{"f": content}), q).Files[0].Lines)
}

func manyFiles(folders, each int) map[string]string {
	files := map[string]string{}
	for i := range folders * each {
		files[fmt.Sprintf("d%d/e%d/f%d", i%folders/4, i%folders, i)] = fmt.Sprintf("needle%d\n", i)
	}
	return files
}

func TestAShortListIsTheStartOfTheFullOne(t *testing.T) {
	files := manyFiles(12, 30)
	files["d0.txt"], files["d0-e"], files["d00"] = "needle", "needle", "needle"
	bothWays(t, files, func(t *testing.T, s *Searcher) {
		for _, q := range []Query{grep(t, "needle", Lines), {Path: ".", Keep: math.MaxInt}} {
			full := search(t, s, q)
			require.Len(t, full.Files, len(files))
			require.True(t, slices.IsSorted(paths(full)))
			for q.Keep = 0; q.Keep < 2000; q.Keep += 170 {
				short := search(t, s, q)
				assert.Equal(t, len(files), short.TotalFiles)
				assert.Equal(t, full.Files[:len(short.Files)], short.Files)
				assert.InDelta(t, q.Keep, sizeOf(short.Files), 30)
				assert.Greater(t, sizeOf(short.Files), q.Keep)
			}
		}
	})
}

func TestUnreadableFilesAreCountedAndTheRestSearched(t *testing.T) {
	s := newSearcher(t, map[string]string{"a": "x", "b/locked": "x", "c/locked": "x"})
	s.spyOnFiles(func(path string) (io.Reader, error) {
		if strings.HasSuffix(path, "locked") {
			return nil, os.ErrPermission
		}
		return nil, nil
	})
	result := search(t, s, grep(t, "x", Paths))
	assert.Equal(t, []string{"a"}, paths(result))
	assert.Equal(t, Gap{2, "b/locked", os.ErrPermission}, result.Unreadable)
}

func TestAnOversizedIgnoreFileIsReportedAndNotApplied(t *testing.T) {
	s := newSearcher(t, map[string]string{".gitignore": strings.Repeat("*\n", 3<<20), "a/b": "x"})
	for _, path := range []string{".", "a"} {
		q := grep(t, "x", Paths)
		q.Path = path
		result := search(t, s, q)
		assert.Equal(t, []string{"a/b"}, paths(result))
		assert.ErrorContains(t, result.Unreadable.Err, "over 4 MiB")
	}
}

func TestAPanicInAWorkerIsTheSearchsError(t *testing.T) {
	s := newSearcher(t, map[string]string{"a": "x"})
	s.spyOnFiles(func(string) (io.Reader, error) { panic("boom") })
	_, err := s.Search(t.Context(), grep(t, "x", Paths))
	assert.ErrorContains(t, err, "boom")
}
