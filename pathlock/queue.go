package pathlock

// A mode is how a request uses one node of the tree.
type mode uint8

const (
	readBelow  mode = iota // it reads something below the node
	writeBelow             // it writes something below the node
	readAll                // it reads the node and all below it
	writeAll               // it writes the node and all below it
	modes
)

// excludes is the conflict rule. Two requests that only pass through a node
// don't conflict there: if their paths overlap, they meet further down.
var excludes = [modes][]mode{
	readBelow:  {writeAll},
	writeBelow: {readAll, writeAll},
	readAll:    {writeBelow, writeAll},
	writeAll:   {readBelow, writeBelow, readAll, writeAll},
}

// An entry is a request's place in the queue of one node.
type entry struct {
	request    *request
	node       *node
	prev, next *entry // neighbours of the same mode, in order of arrival
	sibling    *entry // another entry of the same request
	mode       mode
}

// A queue holds the entries of one node, granted or not, in a line for each
// mode. Only the heads of the lines are needed to tell whether an entry is
// blocked, and the blocked entries are the end of their line, so no operation
// scans a line.
type queue [modes]struct{ head, tail, firstBlocked *entry }

func (q *queue) push(e *entry) {
	line := &q[e.mode]
	if e.prev = line.tail; e.prev != nil {
		e.prev.next = e
	} else {
		line.head = e
	}
	line.tail = e
	if q.blocks(e) {
		e.request.blocked++
		if line.firstBlocked == nil {
			line.firstBlocked = e
		}
	}
}

// blocks reports whether an earlier request conflicts with e. Entries of e's
// own request are not earlier, so no request waits for itself.
func (q *queue) blocks(e *entry) bool {
	for _, m := range excludes[e.mode] {
		if head := q[m].head; head != nil && head.request.ticket < e.request.ticket {
			return true
		}
	}
	return false
}

// remove takes e out, and unblocks the entries that only e held back.
func (q *queue) remove(e *entry) {
	line := &q[e.mode]
	if line.firstBlocked == e {
		line.firstBlocked = e.next
	}
	if e.next != nil {
		e.next.prev = e.prev
	} else {
		line.tail = e.prev
	}
	if e.prev != nil {
		e.prev.next = e.next
		return
	}
	line.head = e.next
	for _, m := range excludes[e.mode] {
		for w := q[m].firstBlocked; w != nil && !q.blocks(w); w = w.next {
			q[m].firstBlocked = w.next
			w.request.unblock()
		}
	}
}

func (q *queue) empty() bool {
	return q[readBelow].head == nil && q[writeBelow].head == nil && q[readAll].head == nil && q[writeAll].head == nil
}
