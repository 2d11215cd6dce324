package search

import (
	"os"
	"sync"
)

// A Group holds a Searcher for each root, so that searches in one root share
// their work. It is safe for concurrent use.
type Group struct {
	// Deny may be nil. It must not change after the first call of For.
	Deny Denier

	mu     sync.Mutex // guards byPath
	byPath map[string]*Searcher
}

// For returns the Searcher for root. It takes the place of one for an earlier folder at that path.
func (g *Group) For(root *os.Root) *Searcher {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byPath == nil {
		g.byPath = map[string]*Searcher{}
	}
	if s := g.byPath[root.Name()]; s == nil || s.root != root {
		g.byPath[root.Name()] = New(root, g.Deny)
	}
	return g.byPath[root.Name()]
}
