package relaytest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/toolbatch/toolbatch/batch"
)

// A Log is a [Files] that notes when each call starts and when Before sees it.
// Times are whole seconds since NewLog, so it is for a synctest bubble.
type Log struct {
	Files
	began time.Time

	mu            sync.Mutex
	runs, befores []string
}

// NewLog returns a log whose calls take delay each.
func NewLog(delay time.Duration) *Log { return &Log{Files: Files{Delay: delay}, began: time.Now()} }

// Run is [Files.Run].
func (l *Log) Run(ctx context.Context, name, arguments string) (string, error) {
	l.note(&l.runs, name, []byte(arguments))
	return l.Files.Run(ctx, name, arguments)
}

// Options returns [Options] with a Before hook that the log follows.
func (l *Log) Options(tb testing.TB) *batch.Options {
	opts := Options(tb)
	opts.Before = func(_ context.Context, call *batch.Call) error {
		l.note(&l.befores, call.Name, call.Args)
		return nil
	}
	return opts
}

func (l *Log) note(lines *[]string, name string, arguments []byte) {
	var args Args
	_ = json.Unmarshal(arguments, &args) // the line then shows no path
	l.mu.Lock()
	defer l.mu.Unlock()
	*lines = append(*lines, fmt.Sprintf("%d %s %s", l.Seconds(), name, args.Path))
}

// Seconds returns the time that has passed.
func (l *Log) Seconds() int { return int(time.Since(l.began) / time.Second) }

// Runs returns a line such as "2 Read a" for each run, sorted.
func (l *Log) Runs() []string { return l.sorted(&l.runs) }

// Befores returns such a line for each call of Before.
func (l *Log) Befores() []string { return l.sorted(&l.befores) }

func (l *Log) sorted(lines *[]string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Sorted(slices.Values(*lines))
}

// PNG returns a black picture.
func PNG(tb testing.TB, width, height int) []byte {
	var data bytes.Buffer
	require.NoError(tb, png.Encode(&data, image.NewGray(image.Rect(0, 0, width, height))))
	return data.Bytes()
}

// Width returns the width of a PNG.
func Width(tb testing.TB, data []byte) int {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	require.NoError(tb, err)
	return config.Width
}
