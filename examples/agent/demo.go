package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
)

const demoPrompt = "Fix the typo in the greeting, and check that the server has it."

var demoFiles = fstest.MapFS{
	"AGENTS.md":     {Data: []byte("Read a file before you edit it.\n")},
	"README.md":     {Data: []byte("Prints Helo, world.\n")},
	"src/AGENTS.md": {Data: []byte("Keep the scripts POSIX.\n")},
	"src/greet.sh":  {Data: []byte("echo 'Helo, world'\n")},
}

// A reply is one scripted response. $RESULT in its text stands for the last tool
// result, and $URL in a call for the loopback address that this result names.
type reply struct {
	text  string
	calls []toolUse
}

type toolUse struct{ name, input string }

// A script has the replies of the main agent and of its delegate.
type script struct{ main, delegate []reply }

var demoScript = script{
	main: []reply{
		{"I will read the script while a delegate looks for other copies of the typo.", []toolUse{
			{"Read", `{"file_path":"src/greet.sh"}`},
			{"Task", `{"subagent_type":"explore","description":"Find the typo","prompt":"List the files that contain Helo."}`},
			{"TaskWait", `{}`},
		}},
		{"The delegate is back:\n$RESULT\nNow I will fix the script and run it.", []toolUse{
			{"Edit", `{"file_path":"src/greet.sh","old_string":"Helo","new_string":"Hello"}`},
			{"Bash", `{"command":"sh src/greet.sh"}`},
		}},
		{"Running it gave: $RESULT\nNext I will start the server, and wait until it is up.", []toolUse{
			{"Bash", `{"command":"sh serve.sh","run_in_background":true}`},
			{"BashOutput", `{"bash_id":"bash_1","block":true,"filter":"listening on"}`},
		}},
		{"I will fetch the script three times, and then stop the server.", []toolUse{
			{"Bash", `{"command":"for i in 1 2 3; do curl -sS --noproxy '*' '$URL/greet.sh'; sleep 0.3; done"}`},
			{"KillShell", `{"shell_id":"bash_1"}`},
		}},
		{"The server's log:\n$RESULT", nil},
	},
	delegate: []reply{{"", []toolUse{{"Grep", `{"pattern":"Helo"}`}}}, {"$RESULT", nil}},
}

// A demo is a temporary workspace and a loopback server that plays the model.
type demo struct {
	root   string
	server *httptest.Server
}

func startDemo(pace time.Duration) (*demo, error) {
	root, err := os.MkdirTemp("", "agent")
	if err != nil {
		return nil, err
	}
	if err := errors.Join(os.CopyFS(root, demoFiles), writeServeScript(root)); err != nil {
		return nil, errors.Join(err, os.RemoveAll(root))
	}
	return &demo{root: root, server: httptest.NewServer(demoScript.handler(pace))}, nil
}

func (d *demo) close() {
	d.server.Close()
	os.RemoveAll(d.root)
}

// messages is made without a client, which would take the user's key from the environment.
func (d *demo) messages() anthropic.MessageService {
	return anthropic.NewMessageService(option.WithBaseURL(d.server.URL), option.WithHTTPClient(d.server.Client()))
}

type request struct {
	Tools    []struct{ Name string }
	Messages []struct {
		Role    string
		Content []struct{ Content []struct{ Text string } }
	}
}

// next picks the reply by how many the conversation already has.
func (s script) next(r request) (step int, next reply) {
	var result string
	for _, message := range r.Messages {
		if message.Role == "assistant" {
			step++
		}
		for _, block := range message.Content {
			for _, part := range block.Content {
				result = strings.TrimSpace(part.Text)
			}
		}
	}
	replies := s.delegate
	if slices.Contains(r.Tools, struct{ Name string }{"Task"}) {
		replies = s.main
	}
	if step >= len(replies) {
		return step, reply{text: "The script is over. Use -model to talk to a real model."}
	}
	next.text = strings.ReplaceAll(replies[step].text, "$RESULT", result)
	for _, call := range replies[step].calls {
		url := loopbackURL.FindString(result)
		if url == "" && strings.Contains(call.input, "$URL") {
			return step, reply{text: "The server is not up: " + result}
		}
		next.calls = append(next.calls, toolUse{call.name, strings.ReplaceAll(call.input, "$URL", url)})
	}
	return step, next
}

var loopbackURL = regexp.MustCompile(`http://127\.0\.0\.1:\d+`)

func (s script) handler(pace time.Duration) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body request
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		send := func(kind, fields string, args ...any) {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%q%s}\n\n", kind, kind, fmt.Sprintf(fields, args...))
			_ = http.NewResponseController(w).Flush()
			select {
			case <-time.After(pace):
			case <-r.Context().Done():
			}
		}
		block := func(index int, start, delta, text string) {
			send("content_block_start", `,"index":%d,"content_block":{%s}`, index, start)
			for word := range strings.SplitAfterSeq(text, " ") {
				quoted, _ := json.Marshal(word) // a string always encodes
				send("content_block_delta", `,"index":%d,"delta":{%s:%s}`, index, delta, quoted)
			}
			send("content_block_stop", `,"index":%d`, index)
		}

		step, next := s.next(body)
		send("message_start", `,"message":{"role":"assistant","content":[]}`)
		block(0, `"type":"text","text":""`, `"type":"text_delta","text"`, next.text)
		reason := "end_turn"
		for i, call := range next.calls {
			start := fmt.Sprintf(`"type":"tool_use","id":"call_%d_%d","name":%q,"input":{}`, step, i, call.name)
			block(i+1, start, `"type":"input_json_delta","partial_json"`, call.input)
			reason = "tool_use"
		}
		send("message_delta", `,"delta":{"stop_reason":%q}`, reason)
		send("message_stop", "")
	}
}
