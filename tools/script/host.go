package script

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

const maxMessageBytes = 2000

// The model sees this only if a stop has since skipped the paused call.
var errMetPause = errors.New("the script ended at a call that was waiting for approval")

// host serves the requests of prelude.js.
func (r *run) host(op, first, second string) (string, error) {
	if err := r.ctx.Err(); err != nil {
		return "", err
	}
	switch op {
	case "setup":
		return encode(setup{Names: r.offered, Now: r.Now, Seed: r.Seed})
	case "call":
		return r.call(first, second)
	case "log":
		line, err := r.fit(first + "\n")
		r.logged.WriteString(line)
		return "", err
	case "return":
		text, err := r.fit(first)
		r.returned, r.ended = text, true
		return "", err
	case "throw":
		return "", &thrown{message: clip(first, maxMessageBytes), stack: second}
	}
	index, err := strconv.Atoi(first)
	if err != nil || index < 0 || index >= r.made {
		return "", errors.New("the script asked for the result of a call that it has not made")
	}
	if op == "text" {
		return r.texts[index], nil
	}
	return r.wait(index)
}

type setup struct {
	Names []string `json:"names"`
	Now   int64    `json:"now"`
	Seed  int32    `json:"seed"`
}

// call adds a call to the batch, unless an earlier run has, and returns its index.
func (r *run) call(name, args string) (string, error) {
	r.argBytes += len(args)
	_, offered := slices.BinarySearch(r.offered, name)
	index, digest := r.made, digestOf(name, args)
	switch {
	case !offered:
		return "", fmt.Errorf("there is no tool %q here", name)
	case index >= r.opts.MaxCalls:
		return "", overLimit(r.opts.MaxCalls, "calls", "MaxCalls")
	case r.argBytes > r.opts.MaxArgBytes:
		return "", overLimit(r.opts.MaxArgBytes, "bytes of arguments", "MaxArgBytes")
	case index == len(r.Calls):
		r.Calls = append(r.Calls, digest)
		r.batch.Add(batch.Call{ID: r.id + "." + strconv.Itoa(index+1), Name: name, Args: json.RawMessage(args)})
	case digest != r.Calls[index]:
		return "", errDiverged
	}
	r.made++
	return strconv.Itoa(index), nil
}

// details are what a script is shown of an Output.Value.
type details struct {
	Paths    []string `json:"paths,omitempty"`
	Partial  bool     `json:"partial,omitempty"`
	Note     string   `json:"note,omitempty"`
	ExitCode *int     `json:"exit_code,omitempty"`
}

// wait returns all of a call's result but the text, which is too large to send as JSON.
func (r *run) wait(index int) (string, error) {
	var result batch.Result
	r.idle(func() { result = r.batch.Wait(index) })
	if result.Status == batch.StatusPaused {
		return "", errMetPause
	}
	r.texts[index] = result.Text()
	return encode(struct {
		OK bool `json:"ok"`
		details
	}{result.Err == nil, detailsOf(result.Output)})
}

func detailsOf(out batch.Output) details {
	d := decodeDetails(out.Value)
	if len(out.Media) > 0 {
		d.Partial = true
		d.Note = strings.TrimSpace(d.Note + "\n[A script cannot pass on " + out.Media[0].MIMEType + ". Call the tool directly to see it.]")
	}
	return d
}

// decodeDetails always goes by way of JSON, since that is all there is after a pause.
func decodeDetails(value any) details {
	defer func() { _ = recover() }() // the journal drops such a value too
	var d details
	if data, err := json.Marshal(value); err != nil || json.Unmarshal(data, &d) != nil {
		return details{}
	}
	return d
}

// fit returns as much of text as the output has room for.
func (r *run) fit(text string) (string, error) {
	room := r.opts.MaxOutputBytes - r.logged.Len() - len(r.returned)
	if len(text) > room {
		return clip(text, room), overLimit(r.opts.MaxOutputBytes, "bytes of output", "MaxOutputBytes")
	}
	return text, nil
}

func encode[T any](v T) (string, error) {
	data, err := json.Marshal(v)
	return string(data), err
}
