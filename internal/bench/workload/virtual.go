package workload

import (
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

// Main calls run and exits. The virtual clock needs a *testing.T, and this is how a command gets one.
func Main(command string, run func(*testing.T) error) {
	testing.Main(func(_, _ string) (bool, error) { return true, nil }, []testing.InternalTest{{Name: command, F: func(t *testing.T) {
		if err := run(t); err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", command, err)
			os.Exit(1)
		}
		os.Exit(0) // before "PASS" is printed
	}}}, nil, nil)
}

// Replay returns the tool wait of each response, on a virtual clock.
func (s Scheduler) Replay(t *testing.T, responses []Response) (waits []time.Duration, err error) {
	waits = make([]time.Duration, len(responses))
	for i := 0; i < len(responses) && err == nil; i++ {
		synctest.Test(t, func(t *testing.T) { waits[i], err = s.Wait(t.Context(), responses[i]) })
	}
	return waits, err
}
