package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// journalLimit is a quarter of the default. Resume may take twice the limit in
// memory, which at the default is the whole cap.
const journalLimit = 64 << 20

// floods are the limits on what a host's own tools declare, return and report.
func floods(root string) []limit {
	answer := func(flood func(root string) (string, error)) func() string {
		return func() string {
			text, err := flood(root)
			if err != nil {
				return err.Error()
			}
			return text
		}
	}
	return []limit{
		{"a million paths in a call", answer(floodPaths), "over the limit of 10000"},
		{"100 results of 20 MiB", answer(floodResults), "within the budget"},
		{"1 GiB of progress, unread", answer(floodProgress), "the rest was dropped"},
		{"1 GiB for a journal of 64 MiB", answer(floodJournal), "MaxJournalBytes"},
		{"that journal, padded to 4 GiB", answer(resumeFlood), "MaxJournalBytes"},
		{"a line of 4 GiB in it", answer(resumeLongLine), "MaxJournalBytes"},
	}
}

// returning makes an executor whose one tool, the read Dump, returns so many bytes.
func returning(root string, size int) (*batch.Executor, error) {
	text := strings.Repeat("x", size)
	return batch.New(func(context.Context, batch.Call) (batch.Output, error) { return batch.Output{Text: text}, nil },
		&batch.Options{Root: root, MaxJournalBytes: journalLimit, Tools: map[string]batch.Tool{"Dump": batch.Reads("path")}})
}

var dump = call("Dump", "path", "a")

func floodPaths(root string) (string, error) {
	exec, err := returning(root, 0)
	if err != nil {
		return "", err
	}
	args := `{"path":[` + strings.Repeat(`"a",`, 1_000_000) + `"a"]}`
	return lastText(context.Background(), exec, batch.Call{Name: "Dump", Args: []byte(args)}), nil
}

func floodResults(root string) (string, error) {
	const calls, note = 100, 80
	exec, err := returning(root, 20<<20)
	if err != nil {
		return "", err
	}
	told := 0
	for _, result := range exec.Run(context.Background(), slices.Repeat([]batch.Call{dump}, calls)) {
		told += len(result.Text())
	}
	if budget := exec.Options().Budget; told < budget/2 || told > budget+calls*note {
		return "", fmt.Errorf("the model is told %d bytes", told)
	}
	return fmt.Sprintf("%d bytes, within the budget", told), nil
}

func floodProgress(root string) (string, error) {
	const lines, lineSize = 1 << 14, 64 << 10
	var delivered, dropped int64
	printed := make(chan struct{})
	exec, err := batch.New(func(ctx context.Context, _ batch.Call) (batch.Output, error) {
		defer close(printed)
		line := strings.Repeat("x", lineSize)
		for range lines {
			batch.Progress(ctx, line)
		}
		return batch.Output{}, nil
	}, &batch.Options{Root: root, OnEvent: func(e batch.Event) {
		<-printed
		delivered, dropped = delivered+int64(len(e.Text)), dropped+int64(e.Dropped)
	}})
	if err != nil {
		return "", err
	}
	exec.Run(context.Background(), []batch.Call{call("Print")})
	if delivered > 256<<10 || delivered+dropped != lines*lineSize {
		return "", fmt.Errorf("%d bytes were delivered and %d dropped", delivered, dropped)
	}
	return fmt.Sprintf("%d bytes were delivered, and the rest was dropped", delivered), nil
}

func journalIn(root string) string { return filepath.Join(root, "journal") }

// floodJournal leaves a journal that is nearly as large as one may be.
func floodJournal(root string) (string, error) {
	exec, err := returning(root, 1<<20)
	if err != nil {
		return "", err
	}
	file, err := os.Create(journalIn(root))
	if err != nil {
		return "", err
	}
	b := exec.Begin(context.Background())
	b.Journal(file)
	for range 1 << 10 {
		b.Add(dump)
	}
	b.Finish(nil)
	return "", errors.Join(b.Err(), file.Close())
}

// resumeFlood pads the journal that is there to 4 GiB, and reads it.
func resumeFlood(root string) (string, error) {
	exec, err := returning(root, 0)
	if err != nil {
		return "", err
	}
	if err := os.Truncate(journalIn(root), 4<<30); err != nil {
		return "", err
	}
	file, err := os.Open(journalIn(root))
	if err != nil {
		return "", err
	}
	defer file.Close()
	_, err = exec.Resume(context.Background(), file)
	return "resumed", err
}

func resumeLongLine(root string) (string, error) {
	const withinFirstEntry = 16
	if err := os.Truncate(journalIn(root), withinFirstEntry); err != nil {
		return "", err
	}
	return resumeFlood(root)
}
