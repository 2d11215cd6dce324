package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
	"github.com/toolbatch/toolbatch/tools/script"
)

// A conversation runs a model's responses, and counts what goes back to it.
type conversation struct {
	ctx  context.Context
	exec *batch.Executor
	size int // of the next request
	err  error

	trips, resultBytes, sentBytes int
	answer                        string
	files                         map[string]string // at the end
}

// attempt does a task in a new copy of the project.
func attempt(ctx context.Context, t task, withScript bool) (*conversation, error) {
	root, err := os.MkdirTemp("", "scripts")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(root)
	if err := os.CopyFS(root, project()); err != nil {
		return nil, err
	}
	set, err := tools.Open(root, nil)
	if err != nil {
		return nil, err
	}
	defer set.Close()
	if err := tools.Add(set, testTool(root)); err != nil {
		return nil, err
	}

	definitions, dispatch := set.Definitions(), set.Dispatch
	if withScript {
		scripts, err := script.New(definitions, nil)
		if err != nil {
			return nil, err
		}
		definitions = append(definitions, scripts.Definition())
		dispatch = func(ctx context.Context, call batch.Call) (batch.Output, error) {
			if call.Name == "Script" {
				return scripts.Dispatch(ctx, call)
			}
			return set.Dispatch(ctx, call)
		}
	}
	exec, err := batch.New(dispatch, set.Options())
	if err != nil {
		return nil, err
	}

	c := &conversation{ctx: ctx, exec: exec}
	for _, d := range definitions {
		c.size += len(d.Name) + len(d.Description) + len(d.Schema)
	}
	c.request()
	if withScript {
		c.answer = c.respond(call("Script", args{"code": t.script}))[0]
	} else {
		c.answer = t.plain(c)
	}
	c.files, err = readAll(os.DirFS(root))
	return c, errors.Join(c.err, err)
}

func (c *conversation) request() { c.trips, c.sentBytes = c.trips+1, c.sentBytes+c.size }

// respond runs the calls of one response, and sends the model their results.
func (c *conversation) respond(calls ...batch.Call) []string {
	var texts []string
	for _, result := range c.exec.Run(c.ctx, calls) {
		if result.Err != nil {
			c.err = errors.Join(c.err, fmt.Errorf("%s: %w", result.Call.Name, result.Err))
		}
		texts = append(texts, result.Text())
		c.resultBytes += len(result.Text())
		c.size += len(result.Call.Name) + len(result.Call.Args) + len(result.Text())
	}
	c.request()
	return texts
}

type args map[string]any

func call(name string, a args) batch.Call {
	data, _ := json.Marshal(a) // strings and booleans
	return batch.Call{Name: name, Args: data}
}

func readAll(folder fs.FS) (map[string]string, error) {
	names, err := fs.Glob(folder, "*")
	if err != nil {
		return nil, err
	}
	files := make(map[string]string)
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			return nil, err
		}
		files[name] = string(data)
	}
	return files, nil
}
