package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

// A task is done in two ways. Without a script the model still puts into one response
// all the calls that do not depend on a result.
type task struct {
	name   string
	plain  func(*conversation) (answer string)
	script string
}

var tasks = []task{{
	name: "rename across files",
	plain: func(c *conversation) string {
		var edits []batch.Call
		for _, file := range strings.Fields(c.respond(call("Grep", args{"pattern": "oldName"}))[0]) {
			edits = append(edits, call("Edit", args{"file_path": file, "old_string": "oldName", "new_string": "newName", "replace_all": true}))
		}
		c.respond(edits...)
		return fmt.Sprint(len(edits), " files changed")
	},
	script: `const found = await tools.Grep({pattern: "oldName"}), edits = [];
for (const file_path of found.paths)
  edits.push(await tools.Edit({file_path, old_string: "oldName", new_string: "newName", replace_all: true}));
return edits.filter(r => r.ok).length + " files changed";`,
}, {
	name: "fan-out with a filter", // which files retry, and have no deadline?
	plain: func(c *conversation) string {
		files := strings.Fields(c.respond(call("Glob", args{"pattern": "service*.go"}))[0])
		slices.Sort(files)
		var reads []batch.Call
		for _, file := range files {
			reads = append(reads, call("Read", args{"file_path": file}))
		}
		var found []string
		for i, text := range c.respond(reads...) {
			if strings.Contains(text, "retry(") && !strings.Contains(text, "deadline(") {
				found = append(found, files[i])
			}
		}
		return strings.Join(found, " ")
	},
	script: `const files = (await tools.Glob({pattern: "service*.go"})).paths.sort(), reads = [];
for (const file_path of files) reads.push(await tools.Read({file_path}));
return files.filter((_, i) => reads[i].text.includes("retry(") && !reads[i].text.includes("deadline(")).join(" ");`,
}, {
	name: "edit, then its test", // the test runs only if the edit went in
	plain: func(c *conversation) string {
		c.respond(call("Edit", args{"file_path": "sum.go", "old_string": "a - b", "new_string": "a + b"}))
		return c.respond(call("Test", args{}))[0]
	},
	script: `const edit = await tools.Edit({file_path: "sum.go", old_string: "a - b", new_string: "a + b"});
return edit.ok ? (await tools.Test({})).text : edit.text;`,
}}

// project is twelve services of about a hundred lines, and a function with a bug.
func project() fstest.MapFS {
	files := fstest.MapFS{"sum.go": {Data: []byte("package app\n\nfunc sum(a, b int) int { return a - b }\n")}}
	for i := range 12 {
		text := []byte("package app\n")
		for step := range 50 {
			text = fmt.Appendf(text, "\nfunc step%d_%d(n int) int { return sum(n, %d) }\n", i, step, step)
		}
		for every, helper := range []string{"oldName", "retry", "deadline"} {
			if i%(every+2) == 0 {
				text = fmt.Appendf(text, "\nvar _ = %s(step%d_0)\n", helper, i)
			}
		}
		files[fmt.Sprintf("service%02d.go", i)] = &fstest.MapFile{Data: text}
	}
	return files
}

// testTool stands in for a test runner, so that the example needs no shell.
func testTool(root string) tools.Tool[struct{}] {
	return tools.Tool[struct{}]{
		Name: "Test", Description: "Runs the project's tests.",
		Run: func(context.Context, struct{}, tools.Files) (batch.Output, error) {
			files, err := readAll(os.DirFS(root))
			if err != nil || !strings.Contains(files["sum.go"], "a + b") {
				return batch.Output{}, errors.Join(err, errors.New("FAIL: sum(1, 2) is not 3"))
			}
			return batch.Output{Text: "PASS"}, nil
		},
	}
}
