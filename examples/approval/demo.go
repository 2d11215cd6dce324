package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// demo plays the person, and the operator who kills the service.
func demo(out io.Writer) error {
	dir, err := os.MkdirTemp("", "approval")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	if err := withService(out, dir, func(url string) error {
		return click(out, url, "/batches/first", 1)
	}); err != nil {
		return err
	}
	if err := withService(out, dir, func(url string) error {
		return click(out, url, "/batches/first/calls/1/yes", 2)
	}); err != nil {
		return err
	}
	log, err := os.ReadFile(filepath.Join(dir, "work", "release.log"))
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "release.log holds %q\n", log)
	return nil
}

// withService runs this program as the service while use runs, and then kills it without warning.
func withService(out io.Writer, dir string, use func(url string) error) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	service := exec.Command(self, "-serve", dir)
	service.Stderr = os.Stderr
	printed, err := service.StdoutPipe()
	if err != nil {
		return err
	}
	if err := service.Start(); err != nil {
		return err
	}
	defer func() {
		_ = service.Process.Kill() // it fails only if the service has ended already
		fmt.Fprintf(out, "process %d ended: %v\n\n", service.Process.Pid, service.Wait())
	}()
	lines := bufio.NewScanner(printed)
	if !lines.Scan() {
		return errors.New("the service did not start")
	}
	fmt.Fprintf(out, "process %d serves %s\n", service.Process.Pid, lines.Text())
	return use(lines.Text())
}

// click sends the same request several times at once, and prints the replies.
func click(out io.Writer, url, path string, times int) error {
	replies, errs := make([]string, times), make([]error, times)
	var clicks sync.WaitGroup
	for i := range times {
		clicks.Go(func() { replies[i], errs[i] = post(url + path) })
	}
	clicks.Wait()
	for _, reply := range replies {
		fmt.Fprintf(out, "  POST %s: %s\n", path, strings.ReplaceAll(strings.TrimSpace(reply), "\n", "\n    "))
	}
	return errors.Join(errs...)
}

func post(url string) (string, error) {
	reply, err := http.Post(url, "", nil)
	if err != nil {
		return "", err
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	return reply.Status + "\n" + string(body), err
}
