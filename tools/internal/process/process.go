package process

import (
	"cmp"
	"context"
	"os"
	"time"
)

// grace is the time from SIGTERM to SIGKILL.
const grace = time.Second

// A Process is a command that has started.
type Process struct {
	// Stdout has both streams, unless the command asked for SeparateStderr.
	Stdout, Stderr Capture

	group   *group
	streams []stream
	scratch string // a folder to remove, if not empty

	stopping context.Context
	stop     context.CancelFunc
	exited   chan struct{} // closed when the shell has been waited for
	done     chan struct{} // closed when its output is in as well, and err is set
	gone     chan struct{} // closed when nothing of the command is left
	err      error
}

type stream struct {
	pipe    *os.File
	drained chan struct{}
}

// Done is closed once the shell has ended and its output is in. What the shell
// left in the background may still be running.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done. It returns nil, an *exec.ExitError, [ErrTimedOut] or [ErrStopped].
func (p *Process) Wait() error {
	<-p.done
	return p.err
}

// ExitCode waits for Done. As in a shell, death by signal n gives 128+n.
func (p *Process) ExitCode() int {
	<-p.done
	return exitCode(p.group.shell.ProcessState)
}

// Printing reports whether some process still holds the output open.
func (p *Process) Printing() bool {
	for _, s := range p.streams {
		if !closed(s.drained) {
			return true
		}
	}
	return false
}

// Stop ends the shell and all that it started, and waits for that.
func (p *Process) Stop() {
	p.stop()
	<-p.gone
}

func (p *Process) supervise(clock *clock) {
	defer close(p.gone)
	defer p.stop()
	defer p.release()
	defer p.group.close()

	var exit error
	go func() {
		defer close(p.exited)
		exit = p.group.shell.Wait()
	}()
	why := p.awaitShell(clock)
	clock.stop()
	if why != nil {
		terminate(p.group, p.exited)
	}
	<-p.exited
	p.awaitOutput()
	p.removeScratch()
	// A shell that traps SIGTERM may exit with 0, though its work is not done.
	p.err = cmp.Or(why, exit)
	close(p.done)
	if why == nil {
		p.linger()
	}
}

// awaitShell returns nil when the shell has exited, or else why it must be ended.
func (p *Process) awaitShell(clock *clock) error {
	var why error
	for why == nil {
		select {
		case <-p.exited:
			return nil
		case <-p.stopping.Done():
			why = ErrStopped
		case <-time.After(clock.untilTick()):
			p.group.reap()
			if clock.tick(p.group.runnable) {
				why = ErrTimedOut
			}
		}
	}
	if closed(p.exited) {
		return nil
	}
	return why
}

// awaitOutput gives the output a moment to end, as a background process may hold
// it open. It waits in steps, so that one stall of this process cannot use it all.
func (p *Process) awaitOutput() {
	const step = 25 * time.Millisecond
	steps := 10
	for _, s := range p.streams {
		for ; steps > 0 && !closed(s.drained); steps-- {
			select {
			case <-s.drained:
			case <-time.After(step):
			}
		}
	}
}

// linger looks after what the shell left in the background, such as a server.
func (p *Process) linger() {
	// Once a group is empty, its number may go to a stranger. So keep looking.
	for pause := 10 * time.Millisecond; p.group.alive(); pause = min(2*pause, time.Second) {
		select {
		case <-p.stopping.Done():
			terminate(p.group, p.exited)
			p.awaitOutput()
			return
		case <-time.After(pause):
		}
	}
	p.group.close()
	// A process that we lost sight of would die of a closed pipe.
	for _, s := range p.streams {
		select {
		case <-p.stopping.Done():
		case <-s.drained:
		}
	}
}

func (p *Process) release() {
	for _, s := range p.streams {
		s.pipe.Close()
		<-s.drained
	}
	p.removeScratch()
}

func (p *Process) removeScratch() {
	if p.scratch != "" {
		_ = os.RemoveAll(p.scratch) // nobody could act on a failure
		p.scratch = ""
	}
}

// terminate asks a group to end, so that git can remove its locks, and kills
// what is left after the grace. exited is closed once the shell is waited for.
func terminate(g *group, exited <-chan struct{}) {
	ended := func() bool { return closed(exited) && !g.alive() }
	g.interrupt()
	if !poll(ended) {
		// Each round kills again, since a process may have forked meanwhile.
		poll(func() bool {
			g.kill()
			return ended()
		})
	}
}

// poll reports whether done became true within the grace.
func poll(done func() bool) bool {
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
