package workspace

import (
	"os"
	"path/filepath"
	"sync"
)

// maxMade is how many new files and folders are sure to be remembered. At most twice as many are.
const maxMade = 50_000

// made holds the paths that the tools have created.
type made struct {
	mu            sync.Mutex // guards what follows
	recent, older map[string]bool
}

// WillWrite must precede each write of p, and done must follow it.
//
// What the tools create is never offered as a near miss: calls on different paths
// may run in any order, so the error for a missing file would depend on whether
// its neighbour had been written yet.
func (w *Workspace) WillWrite(p Place) (done func()) {
	for path := p.Path; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Lstat(path); err == nil {
			break
		}
		w.made.add(path)
	}
	return w.excuseWrite(p.Path)
}

func (m *made) add(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.recent == nil || len(m.recent) >= maxMade {
		m.recent, m.older = make(map[string]bool), m.recent
	}
	m.recent[path] = true
}

func (m *made) has(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.recent[path] || m.older[path]
}
