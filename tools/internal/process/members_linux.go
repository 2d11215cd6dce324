package process

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// marks tell which command a process comes from, after it has left the process
// group as daemons and timeout(1) do.
//
// A mark is a value of the soft limit on file locks, which Linux has not
// enforced since 2.4.25. Every descendant inherits it. Unlike a variable, it
// survives env -i and a change of title, and can still be read from a zombie.
type marks struct {
	prefix uint64 // the first nine of a mark's 18 digits, which name the runner
	count  atomic.Uint64
}

const marksPerRunner = 1e9

type markRange struct{ first, next uint64 }

func (m *marks) choose() { m.prefix = 1e8 + rand.Uint64N(9e8) }

// pattern matches a line of /proc/PID/limits that has one of the marks.
func (m *marks) pattern() string { return fmt.Sprintf(`^Max file locks  *%d[0-9]\{9\} `, m.prefix) }

func (m *marks) all() markRange {
	return markRange{m.prefix * marksPerRunner, (m.prefix + 1) * marksPerRunner}
}

// put gives a process a new mark. Where the system refuses, the members of its
// group are still known by their session.
func (m *marks) put(pid int) markRange {
	mark := m.all().first + m.count.Add(1)%marksPerRunner
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: mark, Max: unix.RLIM_INFINITY}, nil)
	return markRange{mark, mark + 1}
}

func (g *group) includes(pid int) bool {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit) == nil && g.marked.first <= limit.Cur && limit.Cur < g.marked.next {
		return true
	}
	session, err := unix.Getsid(pid)
	return err == nil && g.id != 0 && session == g.id
}

// procIsOurs is false without /proc, or with that of another namespace.
var procIsOurs = sync.OnceValue(func() bool {
	self, _ := os.Readlink("/proc/self")
	return self == strconv.Itoa(os.Getpid())
})

// members returns the live processes of the group, if the system can tell. It
// collects those that have ended as orphans of the host.
func (g *group) members() (live []int, known bool) {
	if !procIsOurs() {
		return nil, false
	}
	// One that has just ended may have forked after the listing, so look again.
	for again := true; again && len(live) == 0; {
		pids, err := numbersIn("/proc")
		if err != nil {
			return nil, false
		}
		again = false
		for _, pid := range pids {
			switch {
			case !g.includes(pid):
			case strings.Trim(threadStates(pid), "ZX") != "":
				live = append(live, pid)
			case pid != g.id && collect(pid):
				again = true
			}
		}
	}
	return live, true
}

// reap collects orphans while the shell is still running.
func (g *group) reap() {
	var subreaper int32
	_, _, _ = unix.Syscall(unix.SYS_PRCTL, unix.PR_GET_CHILD_SUBREAPER, uintptr(unsafe.Pointer(&subreaper)), 0)
	if subreaper != 0 || os.Getpid() == 1 {
		g.members()
	}
}

// runnable returns how many threads of the group want a core.
func (g *group) runnable() (threads int) {
	members, known := g.members()
	if !known {
		return 1
	}
	for _, pid := range members {
		states := threadStates(pid)
		// One reader can keep a disk busy, however many cores there are.
		threads += strings.Count(states, "R") + strings.Count(states, "D")*cores()
	}
	return threads
}

// threadStates returns a letter of proc_pid_stat(5) for each thread of a process.
func threadStates(pid int) (states string) {
	dir := "/proc/" + strconv.Itoa(pid) + "/task/"
	threads, _ := numbersIn(dir) // none, if the process is gone
	for _, thread := range threads {
		data, _ := os.ReadFile(dir + strconv.Itoa(thread) + "/stat")
		stat := string(data)
		// The state follows the program's name, which may hold any character.
		if i := strings.LastIndex(stat, ") "); i >= 0 && i+2 < len(stat) {
			states += stat[i+2 : i+3]
		}
	}
	return states
}

func numbersIn(dir string) ([]int, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	names, err := f.Readdirnames(0)
	var numbers []int
	for _, name := range names {
		if number, err := strconv.Atoi(name); err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers, err
}
