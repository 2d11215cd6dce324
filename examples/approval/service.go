package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/filejournal"
	"github.com/toolbatch/toolbatch/tools"
)

// response stands for the calls of a model's response.
var response = []batch.Call{
	{Name: "Bash", Args: []byte(`{"command": "echo built | tee -a release.log"}`)},
	{Name: "Deploy", Args: []byte(`{}`)},
	{Name: "Read", Args: []byte(`{"file_path": "release.log"}`)},
}

// A service keeps no state in memory: a batch is its journal.
type service struct {
	tools    *tools.Set
	journals string // beside the tools' folder, so that the file tools cannot reach it
}

// serve prints the service's URL, and returns only on an error.
func serve(dir string, out io.Writer) error {
	s, err := openService(dir)
	if err != nil {
		return err
	}
	defer s.tools.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "http://%s\n", listener.Addr())
	server := &http.Server{Handler: s.handler(), ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

func openService(dir string) (*service, error) {
	root, journals := filepath.Join(dir, "work"), filepath.Join(dir, "journals")
	if err := errors.Join(os.MkdirAll(root, 0o700), os.MkdirAll(journals, 0o700)); err != nil {
		return nil, err
	}
	set, err := tools.Open(root, &tools.Options{Bash: true})
	if err != nil {
		return nil, err
	}
	deploy := func(context.Context, struct{}, tools.Files) (batch.Output, error) {
		log, err := os.OpenFile(filepath.Join(root, "release.log"), os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return batch.Output{}, err
		}
		_, err = fmt.Fprintln(log, "deployed")
		return batch.Output{Text: "deployed"}, errors.Join(err, log.Close())
	}
	if err := tools.Add(set, tools.Tool[struct{}]{Name: "Deploy", Description: "Ships the build.", Run: deploy}); err != nil {
		return nil, errors.Join(err, set.Close())
	}
	return &service{set, journals}, nil
}

func (s *service) handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("POST /batches/{id}", handler(s.begin))
	mux.Handle("POST /batches/{id}/calls/{index}/yes", s.answer(nil))
	mux.Handle("POST /batches/{id}/calls/{index}/no", s.answer(errors.New("the user said no")))
	return http.NewCrossOriginProtection().Handler(mux)
}

func (s *service) begin(r *http.Request) (*filejournal.Batch, error) {
	b, err := s.open(r, filejournal.Begin, nil)
	if err != nil {
		return nil, err
	}
	for _, call := range response {
		b.Add(call)
	}
	return b, nil
}

func (s *service) answer(verdict error) handler {
	return func(r *http.Request) (*filejournal.Batch, error) {
		return s.open(r, filejournal.Resume, map[string]error{r.PathValue("index"): verdict})
	}
}

type opener func(context.Context, *batch.Executor, string) (*filejournal.Batch, error)

// open gives a request its batch, in which Deploy pauses unless it has an answer.
// Answers go by position, since a model's ids may repeat.
func (s *service) open(r *http.Request, open opener, answers map[string]error) (*filejournal.Batch, error) {
	opts := s.tools.Options()
	opts.Before = func(ctx context.Context, call *batch.Call) error {
		if call.Name != "Deploy" {
			return nil
		}
		bound, _ := batch.Bound(ctx, *call)
		if verdict, ok := answers[strconv.Itoa(bound.Index)]; ok {
			return verdict
		}
		return fmt.Errorf("%w for approval", batch.ErrPause)
	}
	exec, err := batch.New(s.tools.Dispatch, opts)
	if err != nil {
		return nil, err
	}
	// A canceled call stays canceled, so a browser that goes away must not end the batch.
	ctx := context.WithoutCancel(r.Context())
	return open(ctx, exec, filepath.Join(s.journals, url.QueryEscape(r.PathValue("id"))+".jsonl"))
}

// A handler opens a batch. Serving it runs the batch as far as it can go.
type handler func(*http.Request) (*filejournal.Batch, error)

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var results []batch.Result
	b, err := h(r)
	if err == nil {
		results = b.Finish(nil)
		err = b.Close()
	}
	switch {
	case errors.Is(err, filejournal.ErrBusy):
		http.Error(w, "another request is running this batch", http.StatusConflict)
	case errors.Is(err, fs.ErrExist):
		http.Error(w, "this batch has begun already", http.StatusConflict)
	case errors.Is(err, fs.ErrNotExist):
		http.Error(w, "there is no such batch", http.StatusNotFound)
	case err != nil:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		for i, result := range results {
			fmt.Fprintf(w, "%d %-6s %-9s %q\n", i, result.Call.Name, result.Status, strings.TrimSpace(result.Text()))
		}
	}
}
