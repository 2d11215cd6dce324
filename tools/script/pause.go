package script

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
)

// A state is what a script needs to take the same course again. It is a stored format,
// since it goes into the journal of the batch that the script's own call is in.
type state struct {
	Version int   `json:"version"`
	Now     int64 `json:"now"` // in milliseconds since 1970
	Seed    int32 `json:"seed"`
	// Calls has a digest of each call as the script made it, before any hook rewrote it.
	Calls   []string `json:"calls"`
	Journal string   `json:"journal"`
}

const stateVersion = 1

var errDiverged = errors.New("after its pause the script did not make the same calls as before, so it was ended")

func digestOf(name, args string) string {
	sum := sha256.Sum256([]byte(name + "\x00" + args))
	return fmt.Sprintf("%x", sum[:8])
}

// A journal is that of a script's batch. It holds every argument and result, so its
// size also measures the memory that they take.
type journal struct {
	text     strings.Builder
	limit    int
	overflow context.CancelCauseFunc
}

func (j *journal) Write(entry []byte) (int, error) {
	if j.text.Len()+len(entry) > j.limit {
		err := overLimit(j.limit, "bytes of calls and results", "MaxMemory")
		j.overflow(err)
		return 0, err
	}
	return j.text.Write(entry)
}

// pauseOf returns the distinct errors of the paused calls, or nil.
func pauseOf(results []batch.Result) error {
	var causes []error
	known := make(map[string]bool)
	for _, result := range results {
		if result.Status == batch.StatusPaused && !known[result.Err.Error()] {
			known[result.Err.Error()] = true
			causes = append(causes, result.Err)
		}
	}
	return errors.Join(causes...)
}

func (r *run) pause(out batch.Output, cause error) (batch.Output, error) {
	if !r.canPause {
		return out, errors.New("the script could not pause for approval, since its call was changed on the way from the executor")
	}
	if err := r.batch.Err(); err != nil {
		return out, fmt.Errorf("the script could not pause for approval: %w", err)
	}
	r.Journal = r.journal.text.String()
	saved, err := json.Marshal(r.state)
	if err != nil {
		return out, err
	}
	out.Value = json.RawMessage(saved)
	return out, cause
}

func (r *run) resume(saved json.RawMessage) error {
	if err := json.Unmarshal(saved, &r.state); err != nil {
		return err
	}
	if r.Version != stateVersion {
		return fmt.Errorf("its state has version %d, and this release reads only version %d", r.Version, stateVersion)
	}
	var err error
	r.batch, err = batch.ExecutorOf(r.ctx).Resume(r.ctx, strings.NewReader(r.Journal))
	return err
}
