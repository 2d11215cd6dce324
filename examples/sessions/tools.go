package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"
)

type input struct {
	Path, Old, New, Pattern, URL, Add string
	// Calls stands for the response of a sub-agent's model.
	Calls []toolCall
}

func (s *session) runTool(ctx context.Context, call toolCall) (string, error) {
	var in input
	if err := json.Unmarshal(call.Input, &in); err != nil {
		return "", err
	}
	switch call.Name {
	case "make":
		return s.build(ctx), nil
	case "fetch":
		if err := s.permit(ctx, "fetch", in.URL); err != nil {
			return "", err
		}
	}
	select {
	case <-time.After(s.latency):
	case <-ctx.Done():
		return "", ctx.Err()
	}
	switch call.Name {
	case "view":
		data, err := s.folder.ReadFile(in.Path)
		return string(data), err
	case "grep":
		return s.grep(in.Pattern)
	case "edit":
		return s.edit(ctx, in)
	case "fetch":
		return "no network here to fetch " + in.URL, nil
	case "todos":
		s.mu.Lock()
		defer s.mu.Unlock()
		s.todos = append(s.todos, in.Add)
		return strings.Join(s.todos, ", "), nil
	case "agent", "explore":
		return s.subAgent(ctx, in.Calls, call.Name == "explore")
	}
	return "", fmt.Errorf("unknown tool %q", call.Name)
}

func (s *session) permit(ctx context.Context, tool, detail string) error {
	if slices.Contains(s.allowed, tool) {
		return nil
	}
	return s.permissions(ctx, tool+" "+detail)
}

// edit asks from inside, once it has a diff to show, and then writes what it had worked out.
func (s *session) edit(ctx context.Context, in input) (string, error) {
	data, err := s.folder.ReadFile(in.Path)
	if err != nil {
		return "", err
	}
	before, after, found := strings.Cut(string(data), in.Old)
	if !found {
		return "", fmt.Errorf("%s does not contain %q", in.Path, in.Old)
	}
	if err := s.permit(ctx, "edit", fmt.Sprintf("%s: -%s +%s", in.Path, in.Old, in.New)); err != nil {
		return "", err
	}
	return "edited", s.folder.WriteFile(in.Path, []byte(before+in.New+after), 0o644)
}

func (s *session) grep(pattern string) (string, error) {
	var names []string
	err := fs.WalkDir(s.folder.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := s.folder.ReadFile(name)
		if strings.Contains(string(data), pattern) {
			names = append(names, name)
		}
		return err
	})
	return strings.Join(names, ", "), err
}

// build stands for a command that prints as it works, and does not heed a cancellation.
func (s *session) build(ctx context.Context) string {
	for _, step := range []string{"compiling\n", "linking\n"} {
		s.show(ctx, step)
		time.Sleep(s.latency / 2)
	}
	return "built"
}

// subAgent blocks until the sub-agent is done. It shares the session's tools and dialog.
func (s *session) subAgent(ctx context.Context, calls []toolCall, readOnly bool) (string, error) {
	for _, call := range calls {
		if readOnly && call.Name != "view" && call.Name != "grep" {
			return "", fmt.Errorf("this sub-agent has no tool %q", call.Name)
		}
	}
	report := "done"
	for _, r := range s.schedule(ctx, calls) {
		if r.err != nil {
			return "", r.err
		}
		report += "; " + r.text
	}
	return report, nil
}
