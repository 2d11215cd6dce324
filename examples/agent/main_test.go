//go:build unix

package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	if slices.Contains(os.Args, "-serve") {
		main() // the demo's serve.sh runs this program
	}
	goleak.VerifyTestMain(m)
}

// fixScript is the demo without its server.
var fixScript = script{append(demoScript.main[:2:2], reply{text: "Running it gave: $RESULT"}), demoScript.delegate}

// A session is the program with a user at its terminal.
type session struct {
	t          *testing.T
	keys       *io.PipeWriter
	interrupts chan os.Signal
	done       chan error

	mu       sync.Mutex
	screen   bytes.Buffer
	seen     int
	requests []string
}

func (s *session) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.screen.Write(p)
}

func (s *session) start(t *testing.T, c config) {
	in, keys := io.Pipe()
	s.t, s.keys, s.interrupts, s.done = t, keys, make(chan os.Signal), make(chan error, 1)
	t.Cleanup(func() { keys.Close() })
	go func() { s.done <- run(t.Context(), c, in, s, s.interrupts) }()
}

// startWithModel uses -model, against a loopback server that plays replies.
func startWithModel(t *testing.T, replies script, pace time.Duration) (*session, string) {
	s, root := new(session), t.TempDir()
	require.NoError(t, os.CopyFS(root, demoFiles))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.Equal(t, "Bearer test-key", r.Header.Get("Authorization"))
		s.mu.Lock()
		s.requests = append(s.requests, string(body))
		s.mu.Unlock()
		r.Body = io.NopCloser(bytes.NewReader(body))
		replies.handler(pace)(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("ANTHROPIC_BASE_URL", server.URL)
	t.Setenv("ANTHROPIC_API_KEY", "test-key")
	s.start(t, config{model: "some-model", root: root, prompt: "go"})
	return s, root
}

// expect waits until text appears after what was expected before.
func (s *session) expect(text string) {
	s.t.Helper()
	require.EventuallyWithT(s.t, func(t *assert.CollectT) {
		s.mu.Lock()
		defer s.mu.Unlock()
		rest := s.screen.String()[s.seen:]
		require.Contains(t, rest, text)
		s.seen += strings.Index(rest, text) + len(text)
	}, 20*time.Second, time.Millisecond)
}

func (s *session) answer(question, reply string) {
	s.t.Helper()
	s.expect(question)
	_, err := io.WriteString(s.keys, reply+"\n")
	require.NoError(s.t, err)
}

// quit presses Ctrl-C at the prompt, and returns the last request.
func (s *session) quit() string {
	s.t.Helper()
	s.expect("\n> ")
	s.interrupts <- os.Interrupt
	require.NoError(s.t, <-s.done)
	return strings.Join(s.requests[max(len(s.requests)-1, 0):], "")
}

func greeting(t *testing.T, root string) string {
	data, err := os.ReadFile(filepath.Join(root, "src", "greet.sh"))
	require.NoError(t, err)
	return string(data)
}

func TestDemoFixesTheTypoAndRunsAServer(t *testing.T) {
	if _, err := exec.LookPath("curl"); err != nil {
		t.Skip("no curl")
	}
	var s session
	s.start(t, config{})
	s.expect("task-1: Grep")
	s.expect("README.md")
	s.answer(`greet.sh"? [y/N] `, "y")
	s.answer(`Allow Bash {"command":"sh src/greet.sh"}? [y/N] `, "YES")
	s.expect("Running it gave: Hello, world")
	s.answer(`"run_in_background":true}? [y/N] `, "y")
	s.expect("  | listening on http://127.0.0.1:")
	s.answer("[y/N] ", "y")
	s.expect("  | echo 'Hello, world'\n")
	s.expect("The server's log:\n" + strings.Repeat("GET /greet.sh\n", 3) + "[It was killed.]")
	s.quit()
}

func TestOutputIsShownBeforeTheCommandEnds(t *testing.T) {
	s, _ := startWithModel(t, script{main: []reply{{"", []toolUse{{"Bash", `{"command":"printf 'a\\rb\\n'; sleep 999"}`}}}}}, 0)
	s.answer("[y/N] ", "y")
	s.expect("  | a\n  | b\n")
	s.interrupts <- os.Interrupt
	s.expect("[interrupted]")
	s.quit()
}

func TestAWriteThroughAFolderThatIsMadeLaterIsAskedAbout(t *testing.T) {
	s, root := startWithModel(t, script{main: []reply{{"", []toolUse{{"Write", `{"file_path":"build/../x","content":"x"}`}}}}}, 0)
	s.expect("Allow Write")
	require.NoError(t, os.Mkdir(filepath.Join(root, "build"), 0o755))
	s.answer(`x"? [y/N] `, "n")
	s.expect("the user did not allow this call")
	s.quit()
	assert.NoFileExists(t, filepath.Join(root, "x"))
}

func TestAFileIsReplacedOnlyAfterTheModelHasReadIt(t *testing.T) {
	write := toolUse{"Write", `{"file_path":"src/greet.sh","content":"new"}`}
	s, root := startWithModel(t, script{main: []reply{{"", []toolUse{demoScript.main[0].calls[0], write}}, {"again", []toolUse{write}}}}, 0)
	s.answer("[y/N] ", "y")
	s.expect("again")
	assert.Contains(t, greeting(t, root), "Helo")
	s.answer("[y/N] ", "y")
	s.quit()
	assert.Equal(t, "new", greeting(t, root))
}

func TestRefusalChangesNothingAndRulesReachTheModel(t *testing.T) {
	s, root := startWithModel(t, fixScript, 0)
	s.answer("[y/N] ", "")
	s.expect("the user refused an earlier call")
	last := s.quit()
	assert.Contains(t, greeting(t, root), "Helo")
	assert.Contains(t, s.requests[0], `"model":"some-model"`)
	assert.Contains(t, s.requests[0], "Read a file before you edit it.")
	assert.NotContains(t, s.requests[0], "Keep the scripts POSIX.")
	assert.Equal(t, 1, strings.Count(last, "Keep the scripts POSIX."))
}

func TestInterruptAtAQuestionKeepsTheConversationValid(t *testing.T) {
	s, root := startWithModel(t, fixScript, 0)
	s.expect("[y/N] ")
	s.interrupts <- os.Interrupt
	s.answer("[interrupted]\n> ", "go on")
	s.expect("Running it gave")
	last := s.quit()
	assert.Contains(t, greeting(t, root), "Helo")
	assert.Contains(t, last, `"tool_use_id":"call_1_0"`)
	assert.Equal(t, strings.Count(last, `"tool_use"`), strings.Count(last, `"tool_result"`))
}

func TestInterruptInMidStreamStartsNoApprovedEffect(t *testing.T) {
	endless := `{"command":"` + strings.Repeat("true ", 100_000) + `"}`
	s, root := startWithModel(t, script{main: []reply{{"", []toolUse{demoScript.main[1].calls[0], {"Bash", endless}}}}}, time.Millisecond)
	s.answer("[y/N] ", "y")
	s.interrupts <- os.Interrupt
	s.expect("[interrupted]")
	s.quit()
	assert.Contains(t, greeting(t, root), "Helo")
}

func TestModelCannotDriveTheTerminal(t *testing.T) {
	s, _ := startWithModel(t, script{main: []reply{{"a\x1b[2J\r\u202e\u009b", []toolUse{
		{"Read", `{"file_path":"\u001b[1m"}`},
		{"Write", "{\"file_path\":\"x\\u001b[8m\\n\",\"content\":\"\u009b\"}"},
	}}}}, 0)
	s.expect(`a\x1b[2J\r\u202e\u009b`)
	s.answer(`x\x1b[8m\n"? [y/N] `, "n")
	s.quit()
	assert.False(t, strings.ContainsAny(s.screen.String(), "\x1b\r\u202e\u009b"), "%q", &s.screen)
}

func TestEndOfInputMeansNo(t *testing.T) {
	var out bytes.Buffer
	require.NoError(t, run(t.Context(), config{}, strings.NewReader(""), &out, nil))
	assert.Contains(t, out.String(), "the user did not allow this call")
}
