// Package workload reads recorded model responses, and plays them to a
// scheduler with tools that only sleep. No recorded command is ever run.
package workload

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/text"
)

const longestTime = 7 * 24 * time.Hour

//go:embed synthetic.jsonl
var synthetic []byte

// A Response is the tool calls of one model response, in order.
type Response struct {
	// Line is its line in the file, from 1.
	Line  int
	Calls []Call
}

// A Call is a tool call and its timing. Its ID is its index.
type Call struct {
	batch.Call
	// Ready is when it was complete in the stream, and Run how long its tool took.
	Ready, Run time.Duration
}

// Load reads a file with one response on each line, or the built-in synthetic
// workload if name is "". A bad line is an error, since skipping it would change the figures.
func Load(name string) ([]Response, error) {
	if name == "" {
		return Parse(bytes.NewReader(synthetic))
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	responses, err := Parse(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return responses, nil
}

// Parse is like [Load], for an open file.
func Parse(r io.Reader) ([]Response, error) {
	data, err := io.ReadAll(text.NewReader(r))
	if err != nil {
		return nil, err
	}
	var responses []Response
	for i, line := range bytes.Split(data, []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		calls, err := parseLine(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		}
		responses = append(responses, Response{Line: i + 1, Calls: calls})
	}
	if len(responses) == 0 {
		return nil, errors.New("no responses")
	}
	return responses, nil
}

// parseLine ignores other fields, so a label such as read_only cannot reach a scheduler.
func parseLine(line []byte) ([]Call, error) {
	var response struct {
		Calls []struct {
			Name  string          `json:"name"`
			Args  json.RawMessage `json:"args"`
			Ready *float64        `json:"ready_ms"`
			Run   *float64        `json:"run_ms"`
		} `json:"calls"`
	}
	if err := json.Unmarshal(line, &response); err != nil {
		return nil, fmt.Errorf(`want one object such as {"calls":[…]} on each line: %w`, err)
	}
	if len(response.Calls) == 0 {
		return nil, errors.New(`"calls" is missing or empty`)
	}
	calls := make([]Call, len(response.Calls))
	for i, c := range response.Calls {
		ready, readyErr := milliseconds("ready_ms", c.Ready)
		run, runErr := milliseconds("run_ms", c.Run)
		var err error
		switch {
		case c.Name == "":
			err = errors.New(`"name" is missing`)
		case !bytes.HasPrefix(c.Args, []byte("{")):
			err = errors.New(`"args" is missing or not an object`)
		case readyErr != nil:
			err = readyErr
		case runErr != nil:
			err = runErr
		case i > 0 && ready < calls[i-1].Ready:
			err = errors.New(`"ready_ms" is less than that of the call before`)
		}
		if err != nil {
			return nil, fmt.Errorf("call #%d: %w", i, err)
		}
		calls[i] = Call{batch.Call{ID: strconv.Itoa(i), Name: c.Name, Args: c.Args}, ready, run}
	}
	return calls, nil
}

func milliseconds(field string, value *float64) (time.Duration, error) {
	if value == nil {
		return 0, fmt.Errorf("%q is missing", field)
	}
	if *value < 0 || *value > float64(longestTime.Milliseconds()) {
		return 0, fmt.Errorf("%q is %v, which is negative or over a week", field, *value)
	}
	return time.Duration(*value * float64(time.Millisecond)), nil
}
