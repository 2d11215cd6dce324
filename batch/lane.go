package batch

// The planner is built from lanes, so that no call is compared with every
// earlier one. A lane lines up the calls that use one thing. Neighbours of the
// same class form a group and may overlap; each call waits for the whole group
// before its own, and through it for all the groups before that.

// A class says which neighbours in a lane a call may overlap: those of its own class.
type class uint8

const (
	alone class = iota // overlaps nobody
	reading
	writing
	delegating
	sharing
)

// A mark is a set of ways in which calls did not succeed. A node takes on the marks
// of all that it waits for, so they reach every call that depends on such a call.
type mark uint8

const (
	markFailed mark = 1 << iota
	markAbandoned
	markCanceled
	markPaused
)

func markOf(status Status) mark {
	switch status {
	case StatusSucceeded:
		return 0
	case StatusAbandoned:
		return markAbandoned
	case StatusCanceled:
		return markCanceled
	case StatusPaused:
		return markPaused
	}
	return markFailed
}

// A node is a call's place in the plan.
type node struct {
	index    int
	owner    *record // nil in a forecast
	blockers int     // groups that it still waits for
	finished bool
	marks    mark
	groups   []*group // closed groups that it is a member of
	waits    []edge   // kept only when somebody will ask why
}

// cleared reports whether later calls may stop waiting for n. A call can finish
// while it still waits, by being rejected. In [Write a, Edit a, Read a] the Read
// waits only for the Edit, so a rejected Edit must hold it until the Write is done.
func (n *node) cleared() bool { return n.finished && n.blockers == 0 }

// An edge is one reason for which a node waits.
type edge struct {
	group *group
	cause Cause
	path  string
}

// A group is a closed run of neighbours in a lane.
type group struct {
	class   class
	calls   []int
	pending int
	marks   mark
	waiters []*node
}

type lane struct {
	class   class
	members []*node // the open group
	earlier *group
}

// join appends n to the lane, and returns the group that it must wait for, if any.
func (l *lane) join(n *node, c class) *group {
	if last := len(l.members) - 1; last >= 0 && l.members[last] == n {
		// Two paths of one call meet in this lane. If they are of different
		// classes, no neighbour is safe beside both, so the call goes alone.
		if l.class == c {
			return nil
		}
		if last == 0 {
			l.class = alone
			return nil
		}
		l.members, c = l.members[:last], alone
	}
	if len(l.members) > 0 && (c == alone || c != l.class) {
		l.earlier, l.members = closeGroup(l.class, l.members), l.members[:0]
	}
	l.class, l.members = c, append(l.members, n)
	return l.earlier
}

func closeGroup(c class, members []*node) *group {
	g := &group{class: c, calls: make([]int, 0, len(members))}
	for _, n := range members {
		// A rewritten call has two nodes.
		if last := len(g.calls) - 1; last < 0 || g.calls[last] != n.index {
			g.calls = append(g.calls, n.index)
		}
		if n.cleared() {
			g.marks |= n.marks
			continue
		}
		g.pending++
		n.groups = append(n.groups, g)
	}
	return g
}

// finish records the end of n's call, and reports each node that no longer waits.
func (n *node) finish(marks mark, unblocked func(*node)) {
	n.finished = true
	n.marks |= marks
	if !n.cleared() {
		return
	}
	for _, g := range n.groups {
		g.marks |= n.marks
		g.pending--
		if g.pending == 0 {
			g.release(unblocked)
		}
	}
	n.groups = nil
}

func (g *group) release(unblocked func(*node)) {
	for _, waiter := range g.waiters {
		waiter.marks |= g.marks
		waiter.blockers--
		if waiter.cleared() {
			waiter.finish(0, unblocked)
		} else if waiter.blockers == 0 {
			unblocked(waiter)
		}
	}
	g.waiters = nil
}
