package batch

import "strings"

// A planner decides which earlier calls of a batch each call waits for. The
// three policies differ only here.
type planner struct {
	exec    *Executor
	explain bool // keep the reason for each wait
	kinds   lane
	places  map[string]*place // by path from the root, which is ""
}

// A place holds the lanes of one file or folder.
type place struct {
	self  lane // writes of the path itself, against all else at or below it
	below lane // reads of the path itself, against writes below it
}

func (p *planner) add(n *node, f *footprint) {
	policy := p.exec.opts.Policy
	cause := CauseKind
	switch policy {
	case Serial:
		cause = CauseSerial
	case Segments:
		cause = CauseSegment
	}
	p.wait(n, p.kinds.join(n, classOf(policy, f.Kind)), cause, "")
	if policy != Paths || !f.Kind.declared() {
		return
	}
	if f.Search {
		p.addPath(n, "", false, "")
	}
	for _, t := range f.targets {
		if t.write || !f.Search {
			p.addPath(n, p.placeName(t), t.write, t.Name)
		}
	}
}

func classOf(policy Policy, kind Kind) class {
	switch {
	case policy == Serial:
		return alone
	case kind == KindDelegate:
		return delegating
	case kind == KindRead, kind == KindWrite && policy == Paths:
		return sharing
	}
	return alone
}

// placeName leaves out the root's own folders, which would cost each call a lane
// apiece. A path outside the root stays absolute, and counts as below "".
func (p *planner) placeName(t target) string {
	if t.write && t.HardLinked || p.exec.coversRoot(t.key) {
		return ""
	}
	if rest, ok := strings.CutPrefix(t.key, p.exec.rootKey); ok && rest[0] == '/' {
		return rest[1:]
	}
	return t.key
}

func (p *planner) addPath(n *node, name string, write bool, shown string) {
	own := p.place(name)
	if write {
		p.wait(n, own.self.join(n, alone), CausePath, shown)
	} else {
		p.wait(n, own.self.join(n, sharing), CausePath, shown)
		p.waitBelow(n, name, own.below.join(n, reading), shown)
	}
	for name != "" {
		name = parentName(name)
		above := p.place(name)
		p.wait(n, above.self.join(n, sharing), CausePath, shown)
		if write {
			p.waitBelow(n, name, above.below.join(n, writing), shown)
		}
	}
}

func parentName(name string) string { return name[:max(strings.LastIndexByte(name, '/'), 0)] }

func (p *planner) place(name string) *place {
	found := p.places[name]
	if found == nil {
		if p.places == nil {
			p.places = make(map[string]*place)
		}
		found = new(place)
		p.places[name] = found
	}
	return found
}

func (p *planner) waitBelow(n *node, name string, g *group, shown string) {
	if name == "" {
		p.wait(n, g, CauseSearch, "")
	} else {
		p.wait(n, g, CausePath, shown)
	}
}

func (p *planner) wait(n *node, g *group, cause Cause, path string) {
	if g == nil {
		return
	}
	if g.pending == 0 {
		n.failed = n.failed || g.failed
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
