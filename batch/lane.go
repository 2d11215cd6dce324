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

// A node is a call's place in the plan.
type node struct {
	index    int
	owner    *record // nil in a forecast
	blockers int     // groups that it still waits for
	finished bool
	failed   bool     // it, or a call that it waited for, did not succeed
	groups   []*group // closed groups that it is a member of
	waits    []edge   // kept only when somebody will ask why
}

// passed is later than finished for a call that was refused while it still
// waited. Later calls rely on it to have waited, so it holds them until then.
func (n *node) passed() bool { return n.finished && n.blockers == 0 }

// An edge is one reason for which a node waits.
type edge struct {
	group *group
	cause Cause
	path  string
}

// A group is a closed run of neighbours in a lane.
type group struct {
	calls   []int
	pending int
	failed  bool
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
		// Two paths of one call meet here. In two classes it can overlap neither.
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
		l.earlier, l.members = closeGroup(l.members), l.members[:0]
	}
	l.class, l.members = c, append(l.members, n)
	return l.earlier
}

func closeGroup(members []*node) *group {
	g := &group{calls: make([]int, 0, len(members))}
	for _, n := range members {
		// A rewritten call has two nodes.
		if last := len(g.calls) - 1; last < 0 || g.calls[last] != n.index {
			g.calls = append(g.calls, n.index)
		}
		if n.passed() {
			g.failed = g.failed || n.failed
			continue
		}
		g.pending++
		n.groups = append(n.groups, g)
	}
	return g
}

// finish records the end of n's call, and reports each node that no longer waits.
func (n *node) finish(failed bool, unblocked func(*node)) {
	n.finished, n.failed = true, n.failed || failed
	if n.blockers > 0 {
		return
	}
	for _, g := range n.groups {
		g.failed = g.failed || n.failed
		if g.pending--; g.pending > 0 {
			continue
		}
		for _, waiter := range g.waiters {
			waiter.failed = waiter.failed || g.failed
			switch waiter.blockers--; {
			case waiter.blockers > 0:
			case waiter.finished:
				waiter.finish(false, unblocked)
			default:
				unblocked(waiter)
			}
		}
		g.waiters = nil
	}
	n.groups = nil
}
