package process

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A load is what the foreground commands of a runner ask of the machine.
type load struct {
	commands atomic.Int64
	threads  atomic.Int64 // the sum of their clocks' threads
}

// A clock measures how long a command would have run by now if it ran alone.
//
// Commands that a plain loop runs one by one may overlap here, and slow each
// other down. So while they want more cores than there are, the clock of each
// runs at the pace that is left to it. That of a command which only waits keeps
// real time, and no command is held back.
type clock struct {
	load    *load // nil for a background command
	threads int   // how many were ready to run at the last tick

	limit, used time.Duration // a limit of zero is none
	ticked      time.Time
}

func (l *load) newClock(command Command) *clock {
	c := &clock{limit: command.Timeout, ticked: time.Now()}
	if !command.Background {
		c.load = l
		l.commands.Add(1)
		c.demand(1)
	}
	return c
}

func (c *clock) stop() {
	if c.load != nil {
		c.load.commands.Add(-1)
		c.demand(0)
	}
}

// demand records how many threads want to run, and returns that for all commands.
func (c *clock) demand(threads int) int {
	all := c.load.threads.Add(int64(threads - c.threads))
	c.threads = threads
	return int(all)
}

func (c *clock) untilTick() time.Duration {
	const shortest, longest, samples = 10 * time.Millisecond, time.Second, 16
	if c.limit == 0 {
		return longest
	}
	return max(shortest, min(c.limit/samples, c.limit-c.used, longest))
}

// tick reports whether the time is up. It asks runnable for the number of the
// command's threads that want a core.
func (c *clock) tick(runnable func() int) bool {
	elapsed := time.Since(c.ticked)
	c.ticked = c.ticked.Add(elapsed)
	if c.load != nil && c.load.commands.Load() > 1 {
		own := runnable()
		if all := c.demand(own); own > 0 {
			elapsed = elapsed * time.Duration(max(cores(), own)) / time.Duration(max(cores(), all))
		}
	}
	c.used += elapsed
	return c.limit > 0 && c.used >= c.limit
}

// cores is how many threads run at full speed. GOMAXPROCS follows a container's
// quota, but counts both hardware threads of a core.
func cores() int { return max(1, runtime.GOMAXPROCS(0)/2) }
