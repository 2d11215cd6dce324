package tools_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// ripgrepFlags make ripgrep choose the files that Glob and Grep choose.
var ripgrepFlags = []string{"--no-config", "--hidden", "--no-require-git", "--no-ignore-dot", "--no-ignore-global", "--no-ignore-parent"}

// realTree returns the folder in the environment variable, or else a part of Go's source.
func realTree(t testing.TB, variable, part string) string {
	if dir := os.Getenv(variable); dir != "" {
		return dir
	}
	goroot, err := exec.Command(searchPeer(t, "go"), "env", "GOROOT").Output()
	require.NoError(t, err)
	return filepath.Join(strings.TrimSpace(string(goroot)), "src", part)
}

func searchPeer(t testing.TB, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		t.Skipf("%s is not installed", name)
	}
	return path
}

// peerOutput runs a program in the tree. To rg and git, exit status 1 is "found nothing".
func (t searchTree) peerOutput(input, program string, args ...string) string {
	cmd := exec.Command(program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = t.dir, &stderr
	if input != "" {
		cmd.Stdin = strings.NewReader(input)
	}
	out, err := cmd.Output()
	if err != nil && cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("%s: %v: %s", cmd, err, &stderr)
	}
	return string(out)
}

var (
	shownOfTotal = regexp.MustCompile(`^\[The first \d+ of (\d+) `)
	respelled    = regexp.MustCompile(`[^\t\P{Cc}]|[\x{2028}\x{2029}\x{fffd}]`)
)

// agrees compares a call with ripgrep: the lines that are shown, and the total if there are more.
func (t searchTree) agrees(tool string, args searchArgs, flags ...string) {
	t.Helper()
	out := t.peerOutput("", searchPeer(t, "rg"), slices.Concat(ripgrepFlags, flags, []string{"--glob=!.git", "--null", "--path-separator=/"})...)
	if slices.Contains(flags, "--files") || slices.Contains(flags, "-l") {
		out = strings.ReplaceAll(out, "\x00", "\n")
	}
	var want, got []string
	for line := range strings.Lines(out) {
		want = append(want, strings.TrimRight(line, "\r\n"))
	}
	path := func(line string) string { return strings.Split(line, "\x00")[0] }
	slices.SortStableFunc(want, func(a, b string) int { return strings.Compare(path(a), path(b)) })

	total := 0
	for _, line := range t.output(tool, args) {
		if note := shownOfTotal.FindStringSubmatch(line); note != nil {
			total, _ = strconv.Atoi(note[1])
		} else if line[0] != '[' {
			got = append(got, line)
		}
	}
	assert.Equal(t, len(want), max(total, len(got)), args)
	for i := range min(len(got), len(want)) {
		// Grep cuts long lines, and spells out control characters.
		if line := strings.Replace(want[i], "\x00", ":", 1); len(line) < 500 && !respelled.MatchString(line) {
			require.Equal(t, line, got[i], args)
		}
	}
}

func TestSearchesAgreeWithRipgrepOnARealTree(t *testing.T) {
	tree := openSearchTree(t, realTree(t, "TOOLBATCH_TREE", "net"))
	tree.agrees("Glob", searchArgs{"pattern": "**"}, "--files")
	tree.agrees("Glob", searchArgs{"pattern": "**/*.{go,h}"}, "--files", "--type-add=x:*.{go,h}", "-tx")
	tree.agrees("Grep", searchArgs{"pattern": `struct \{\n.*?Mutex`, "multiline": true}, "-l", "-U", "--multiline-dotall", `struct \{\r?\n.*?Mutex`)
	tree.agrees("Grep", searchArgs{"pattern": "err", "type": "go,c"}, "-l", "-tgo", "-tc", "err")
	for _, pattern := range []string{
		`\b\w{2}\.\w+$`, "ErrUnexpectedEOF", `func [A-Za-z]+Handler\(`, "(?i)deadlines?", "TODO|FIXME|XXX", `^import \($`, "return.*nil$",
		"[0-9]{4}-[0-9]{2}", "[A-Z]{12,}", `[ \t]+$`, "[à-ÿ]", "err",
	} {
		tree.agrees("Grep", searchArgs{"pattern": pattern}, "--crlf", "-l", pattern)
		tree.agrees("Grep", searchArgs{"pattern": pattern, "output_mode": "count"}, "--crlf", "-c", pattern)
		tree.agrees("Grep", searchArgs{"pattern": pattern, "output_mode": "content"}, "--crlf", "-n", pattern)
	}
}

// listedPatterns returns the lines of the file that TOOLBATCH_PATTERNS names.
func listedPatterns(t testing.TB) []string {
	file := os.Getenv("TOOLBATCH_PATTERNS")
	if file == "" {
		t.Skip("TOOLBATCH_PATTERNS is not set")
	}
	list, err := os.ReadFile(file)
	require.NoError(t, err)
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' || r == '\r' })
}

func TestListedPatternsAgreeWithRipgrep(t *testing.T) {
	patterns := listedPatterns(t)
	tree := openSearchTree(t, realTree(t, "TOOLBATCH_TREE", "net"))
	for _, pattern := range patterns {
		tree.agrees("Grep", searchArgs{"pattern": pattern, "output_mode": "content"}, "--crlf", "-n", "--regexp="+pattern)
	}
}

func TestSearchesIgnoreWhatGitIgnores(t *testing.T) {
	git := searchPeer(t, "git")
	r := rand.New(rand.NewPCG(7, 8))
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	path := func(most int, last func() string, parts ...string) (path string) {
		for range r.IntN(most) {
			path += pick(parts...) + "/"
		}
		return path + last()
	}
	kept, ignored := 0, 0
	for range 25 {
		files := map[string]string{}
		for range 60 {
			files[path(4, func() string { return pick("x.o", "y.c", "xy", "#n", "!n", "s p") }, "a", "b", "ab")] = ""
		}
		for _, name := range []string{".git/info/exclude", ".gitignore", "a/.gitignore", "a/b/.gitignore", "b/.gitignore"} {
			for range 1 + r.IntN(4) {
				files[name] += pick("", "", "!") + pick("", "", "/") + path(3, func() string {
					return pick("a", "b", "a*", "*", "**", "*.o", "*.[co]", "x?", "[!x]*", `\#n`, `\!n`, `s\ p`, "y.c  ")
				}, "a", "b", "*", "**") + pick("", "", "", "/") + pick("\n", "\r\n")
			}
		}
		tree := newSearchTree(t, nil)
		tree.peerOutput("", git, "init", "--quiet", "--template=")
		var names []string
		for name, content := range files {
			if tree.write(name, content); !strings.HasPrefix(name, ".git/") {
				names = append(names, name)
			}
		}
		out := tree.peerOutput(strings.Join(names, "\x00"), git, "-c", "core.excludesFile=", "check-ignore", "--stdin", "-z")
		gone := strings.Split(out, "\x00")
		want := slices.DeleteFunc(names, func(name string) bool { return slices.Contains(gone, name) })
		got := slices.DeleteFunc(tree.output("Glob", searchArgs{"pattern": "**"}), func(line string) bool { return line[0] == '[' })
		require.ElementsMatch(t, want, got, fmt.Sprintf("%q", files))
		kept, ignored = kept+len(want), ignored+len(gone)-1
	}
	assert.Greater(t, min(kept, ignored), 200)
}
