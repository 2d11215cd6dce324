package tools_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools"
)

type plainArgs struct {
	Path    string `json:"file_path"`
	Content string `json:"content"`
	Old     string `json:"old_string"`
	New     string `json:"new_string"`
}

// plainTool is what a host would write with package os alone.
func plainTool(dir string, call batch.Call, save func(string, []byte) error) (string, error) {
	var args plainArgs
	if err := json.Unmarshal(call.Args, &args); err != nil {
		return "", err
	}
	path := dir + "/" + args.Path
	if call.Name == "Write" {
		return "", save(path, []byte(args.Content))
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if call.Name == "Edit" {
		if bytes.Count(data, []byte(args.Old)) != 1 {
			return "", errors.New("not one match")
		}
		return "", save(path, bytes.Replace(data, []byte(args.Old), []byte(args.New), 1))
	}
	var out []byte
	number := int64(0)
	for line := range bytes.Lines(data) {
		if number++; number > 2000 {
			break
		}
		out = append(append(strconv.AppendInt(out, number, 10), '\t'), line...)
	}
	return string(out), nil
}

func saveInPlace(path string, data []byte) error { return os.WriteFile(path, data, 0o644) }

func saveByRename(sync bool) func(string, []byte) error {
	return func(path string, data []byte) error {
		f, err := os.Create(path + ".tmp")
		if err != nil {
			return err
		}
		if _, err = f.Write(data); err == nil && sync {
			err = f.Sync()
		}
		return errors.Join(err, f.Close(), os.Rename(path+".tmp", path))
	}
}

// BenchmarkFiles runs a tool through an executor, in turn with plainTool under
// three ways of saving. It reports medians.
func BenchmarkFiles(b *testing.B) {
	for _, size := range []int{4 << 10, 100 << 10, 10 << 20} {
		const line = "\tif err := step(ctx, \"name\"); err != nil { // why\n"
		body := strings.Repeat(line, size/len(line))
		name := "src/pkg/file.go"
		for _, c := range []struct {
			name  string
			calls []batch.Call // taken in turn
		}{
			{"Read", []batch.Call{readOf(name)}},
			{"Create", []batch.Call{writeOf(name, body)}},
			{"Write", []batch.Call{writeOf(name, body+"ping"), writeOf(name, body+"pong")}},
			{"Edit", []batch.Call{editOf(name, "ping", "pong"), editOf(name, "pong", "ping")}},
		} {
			b.Run(fmt.Sprintf("%s/%dKiB", c.name, size>>10), func(b *testing.B) {
				racePlainTool(b, name, body+"ping", c.calls, c.name == "Create")
			})
		}
	}
}

func racePlainTool(b *testing.B, name, content string, calls []batch.Call, create bool) {
	type runner struct {
		unit  string
		save  func(string, []byte) error
		w     *workspace
		times []time.Duration
	}
	runners := []runner{{}, {unit: "os", save: saveInPlace}, {unit: "rename", save: saveByRename(false)}, {unit: "fsync", save: saveByRename(true)}}
	if calls[0].Name == "Read" {
		runners = runners[:2]
	}
	for i := range runners {
		runners[i].w = newWorkspace(b, tree{name: content}, nil)
	}
	// Write needs the file to have been seen, and one that the agent made is.
	require.NoError(b, os.Remove(runners[0].w.path(name)))
	runners[0].w.succeeds(writeOf(name, content))
	for round := 0; b.Loop(); round++ {
		for i := range runners {
			r, call := &runners[i], calls[round%len(calls)]
			if create {
				require.NoError(b, os.Remove(r.w.path(name)))
			}
			var err error
			start := time.Now()
			if r.save == nil {
				err = r.w.do(call).Err
			} else {
				_, err = plainTool(r.w.dir, call, r.save)
			}
			r.times = append(r.times, time.Since(start))
			require.NoError(b, err)
		}
	}
	median := func(r runner) float64 { return slices.Sorted(slices.Values(r.times))[len(r.times)/2].Seconds() * 1e6 }
	b.ReportMetric(0, "ns/op") // it would be the sum of all
	b.ReportMetric(median(runners[0]), "µs")
	for _, peer := range runners[1:] {
		b.ReportMetric(median(runners[0])/median(peer), "x-"+peer.unit)
	}
}

// BenchmarkLinkedFiles reads and edits files that have two names each. The time
// for one file should not grow with their number.
func BenchmarkLinkedFiles(b *testing.B) {
	for _, count := range []int{200, 2000} {
		b.Run(strconv.Itoa(count), func(b *testing.B) {
			w := newWorkspace(b, nil, nil)
			var calls []batch.Call
			for i := range count {
				name := strconv.Itoa(i)
				w.put(name, "ping")
				require.NoError(b, os.Link(w.path(name), w.path(name+".twin")))
				calls = append(calls, readOf(name+".twin"), editOf(name, "ping", "ping "))
			}
			for b.Loop() {
				for _, call := range calls {
					w.succeeds(call)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*count), "µs/file")
		})
	}
}

// BenchmarkTooManyPaths refuses a call whose arguments are 16 MB of paths.
func BenchmarkTooManyPaths(b *testing.B) {
	w := newWorkspace(b, nil, nil)
	require.NoError(b, tools.Add(w.set, sortTool))
	w = w.agent(func(*batch.Options) {})
	call := callOf("Sort", "paths", slices.Repeat([]string{"a"}, 4_000_000))
	b.ReportAllocs()
	for b.Loop() {
		w.fails(call, "more than 100000 items")
	}
}
