package pathlock

import (
	"maps"
	"strings"
)

// A table is the tree of the paths in use. A claim joins the queue of each node
// from the top down to its path, and a request is granted once no earlier
// request blocks it in any of them. A request only ever waits for earlier ones,
// so no cycle can form. A table is not safe for concurrent use.
type table struct {
	top     node
	tickets uint64
}

// A request is a set of claims, waiting or granted.
type request struct {
	ticket  uint64        // order of arrival
	blocked int           // how many entries are behind a conflicting one
	granted chan struct{} // closed when blocked falls to 0; nil unless someone waits
	first   entry         // the others hang from its sibling
	spare   []entry       // allocated ahead, for the way down
}

func (r *request) unblock() {
	if r.blocked--; r.blocked == 0 && r.granted != nil {
		close(r.granted)
	}
}

// A node is one element of a path. It lives while its queue has an entry.
type node struct {
	queue    queue
	parent   *node
	name     string
	children map[string]*node
	latest   *node // the child looked up last: paths mostly share their start
	peak     int   // the most children that the map has held

	// The only claim below a node has nothing to meet there, so it is parked
	// here with the rest of its path, and moves down when a second one comes.
	parked     *entry
	parkedPath string
}

// add puts r in line behind every request that is already in the table.
func (t *table) add(r *request, claims []Claim) {
	t.tickets++
	r.ticket = t.tickets
	for _, c := range claims {
		t.top.enter(r, clean(c.Path), c.Write)
	}
}

// remove takes r out, granted or not. Removing it again does nothing.
func (t *table) remove(r *request) {
	if r.first.node == nil {
		return
	}
	if r.blocked > 0 {
		r.blocked++ // so that it is never granted
	}
	for e := &r.first; e != nil; e = e.sibling {
		e.node.leave(e)
	}
	r.first, r.spare = entry{}, nil
}

// enter queues a claim on path, which starts at n.
func (n *node) enter(r *request, path string, write bool) {
	below, all := readBelow, readAll
	if write {
		below, all = writeBelow, writeAll
	}
	for path != "" {
		e := n.join(r, below, path)
		if n.parked == nil && n.children == nil {
			n.parked, n.parkedPath = e, path
			return
		}
		if p := n.parked; p != nil {
			child, rest := n.child(n.parkedPath)
			n.parked, n.parkedPath = nil, ""
			child.enter(p.request, rest, p.mode == writeBelow)
		}
		n, path = n.child(path)
	}
	n.join(r, all, "")
}

// child returns the node of path's first element, and the rest of path.
func (n *node) child(path string) (*node, string) {
	name, rest, _ := strings.Cut(path, "/")
	if n.latest != nil && n.latest.name == name {
		return n.latest, rest
	}
	child := n.children[name]
	if child == nil {
		if n.children == nil {
			n.children = make(map[string]*node)
		}
		child = &node{parent: n, name: name}
		n.children[name] = child
		n.peak = max(n.peak, len(n.children))
	}
	n.latest = child
	return child, rest
}

// join queues r at n, with rest of its path still to go.
func (n *node) join(r *request, m mode, rest string) *entry {
	e := &r.first
	if e.node != nil {
		if len(r.spare) == 0 {
			r.spare = make([]entry, min(strings.Count(rest, "/")+2, 8))
		}
		e, r.spare = &r.spare[0], r.spare[1:]
		e.sibling, r.first.sibling = r.first.sibling, e
	}
	e.request, e.node, e.mode = r, n, m
	n.queue.push(e)
	return e
}

func (n *node) leave(e *entry) {
	n.queue.remove(e)
	if n.parked == e {
		n.parked, n.parkedPath = nil, ""
	}
	if n.parent != nil && n.queue.empty() {
		n.parent.forget(n.name)
	}
}

func (n *node) forget(name string) {
	delete(n.children, name)
	n.latest = nil
	switch left := len(n.children); {
	case left == 0:
		n.children, n.peak = nil, 0
	case left < n.peak/16:
		// A map never shrinks, so one long holder would pin the memory of a burst.
		n.children, n.peak = maps.Collect(maps.All(n.children)), left
	}
}
