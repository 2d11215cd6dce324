package process

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

// expiry returns when a timeout of a second ends, for a command with that many
// runnable threads beside others.
func expiry(t *testing.T, threads int, others ...Command) (elapsed time.Duration) {
	synctest.Test(t, func(*testing.T) {
		var l load
		for _, other := range others {
			l.newClock(other).tick(cores)
		}
		start, c := time.Now(), l.newClock(Command{Timeout: time.Second})
		for expired := false; !expired; expired = c.tick(func() int { return threads }) {
			time.Sleep(c.untilTick())
		}
		elapsed = time.Since(start)
	})
	return elapsed
}

func TestATimeoutCountsTheTimeThatACommandWouldTakeAlone(t *testing.T) {
	eleven := make([]Command, 11)
	assert.Equal(t, time.Second, expiry(t, cores()), "alone")
	assert.Equal(t, time.Second, expiry(t, 0, eleven...), "it only waits")
	assert.Equal(t, time.Second, expiry(t, cores(), Command{Background: true}), "a plain loop has the same neighbour")
	assert.InDelta(t, 11.5, expiry(t, cores(), eleven...).Seconds(), 0.6, "twelve share the cores")
}
