package batch

import "strings"

// A planner decides which earlier calls of a batch each call waits for. The
// three policies differ only here. Batch.mu guards it, with its lanes and nodes.
type planner struct {
	exec    *Executor
	explain bool // keep the reason for each wait

	kinds     lane // all calls but those that are apart and read-only delegates
	observers lane // read-only delegates, against writes, barriers and controls
	strangers lane // calls that are apart, against unknown tools
	resources map[string]*lane
	root      place
}

// A place holds the lanes of one file or folder.
type place struct {
	self     lane // writes of the path itself, against all else at or below it
	below    lane // reads of the path itself, against writes below it
	parent   *place
	children map[string]*place
}

func (p *planner) add(n *node, f *footprint) {
	policy := p.exec.opts.Policy
	switch {
	case policy == Serial:
		p.wait(n, p.kinds.join(n, alone), CauseSerial, "")
	case f.Apart:
		p.addApart(n, f)
	case f.ReadOnly:
		p.wait(n, p.observers.join(n, reading), CauseKind, "")
	default:
		p.addKind(n, f)
		if policy == Paths && f.order.bounded() {
			p.addPaths(n, f)
		}
	}
}

func (p *planner) addApart(n *node, f *footprint) {
	p.wait(n, p.strangers.join(n, reading), CauseKind, "")
	c := alone
	if f.Kind == KindRead {
		c = sharing
	}
	for _, name := range f.Resources {
		p.wait(n, entryOf(&p.resources, name).join(n, c), CauseResource, name)
	}
}

func (p *planner) addKind(n *node, f *footprint) {
	byPath := p.exec.opts.Policy == Paths
	c, cause := alone, CauseSegment
	if byPath {
		cause = CauseKind
	}
	switch {
	case f.order == KindDelegate:
		c = delegating
	case f.order == KindRead, f.order == KindWrite && byPath:
		c = sharing
	}
	p.wait(n, p.kinds.join(n, c), cause, "")
	if f.order != KindRead && f.order != KindDelegate {
		p.waitForReaders(n, p.observers.join(n, c))
	}
	if !f.known {
		p.waitForReaders(n, p.strangers.join(n, alone))
	}
}

// waitForReaders waits for g only if its calls are not in the lane of kinds,
// which has ordered n against all the others.
func (p *planner) waitForReaders(n *node, g *group) {
	if g != nil && g.class == reading {
		p.wait(n, g, CauseKind, "")
	}
}

func (p *planner) addPaths(n *node, f *footprint) {
	if f.Search {
		p.addPath(n, &p.root, false, "")
	}
	for _, t := range f.targets {
		if t.write || !f.Search {
			p.addPath(n, p.placeOf(t), t.write, t.Name)
		}
	}
}

// placeOf returns the place of t, in a tree whose top is the root. Paths outside
// the root hang from the top too, under the name "", which no file has.
func (p *planner) placeOf(t target) *place {
	at := &p.root
	name, inside := p.exec.roots.fromFirst(t.key)
	if !inside {
		name = "/" + t.key
	}
	if t.write && t.HardLinked || name == "." {
		return at
	}
	for element := range strings.SplitSeq(name, "/") {
		child := entryOf(&at.children, element)
		child.parent, at = at, child
	}
	return at
}

func (p *planner) addPath(n *node, own *place, write bool, shown string) {
	if write {
		p.wait(n, own.self.join(n, alone), CausePath, shown)
	} else {
		p.wait(n, own.self.join(n, sharing), CausePath, shown)
		p.joinBelow(n, own, reading, shown)
	}
	for above := own.parent; above != nil; above = above.parent {
		p.wait(n, above.self.join(n, sharing), CausePath, shown)
		if write {
			p.joinBelow(n, above, writing, shown)
		}
	}
}

func (p *planner) joinBelow(n *node, at *place, c class, shown string) {
	if at == &p.root {
		p.wait(n, at.below.join(n, c), CauseSearch, "")
	} else {
		p.wait(n, at.below.join(n, c), CausePath, shown)
	}
}

// entryOf returns the value under key, and makes it and the map if need be.
func entryOf[K comparable, T any](m *map[K]*T, key K) *T {
	if *m == nil {
		*m = make(map[K]*T)
	}
	if (*m)[key] == nil {
		(*m)[key] = new(T)
	}
	return (*m)[key]
}

func (p *planner) wait(n *node, g *group, cause Cause, path string) {
	if g == nil {
		return
	}
	if g.pending == 0 {
		n.marks |= g.marks
		return
	}
	n.blockers++
	g.waiters = append(g.waiters, n)
	if p.explain {
		n.waits = append(n.waits, edge{g, cause, path})
	}
}

// reasons lists what n still waits for.
func (n *node) reasons() []Wait {
	var waits []Wait
	for _, e := range n.waits {
		if e.group.pending > 0 {
			waits = append(waits, Wait{Cause: e.cause, Path: e.path, Calls: e.group.calls})
		}
	}
	return waits
}
