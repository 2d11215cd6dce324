package preflight

import "strings"

// A cache holds the lookups of one prompt. The Loader's mutex guards it.
type cache struct {
	folders map[place]*folder
	readers map[string]folders // by the Key of a file that they looked for, or of a folder above it
}

// A place is a scope as one Loader sees it, since what Loaders deny differs.
type place struct {
	loader *Loader
	scope  string
}

type folders map[*folder]struct{}

// lookup returns the lookup for scope, started now if there is none.
func (l *Loader) lookup(scope string) *folder {
	var f *folder
	l.mu.RLock()
	if l.cache != nil {
		f = l.cache.folders[place{l, scope}]
	}
	l.mu.RUnlock()
	if f != nil {
		return f
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.cache == nil {
		l.cache = &cache{folders: map[place]*folder{}, readers: map[string]folders{}}
	}
	return l.startLocked(scope)
}

// startLocked makes sure of a lookup for scope and for each scope around it.
func (l *Loader) startLocked(scope string) *folder {
	if f := l.cache.folders[place{l, scope}]; f != nil {
		return f
	}
	f := newFolder(place{l, scope}, l.timeout)
	if scope != globalScope {
		f.parent = l.startLocked(enclosing(scope))
		f.parent.children[f] = struct{}{}
		// A write further up drops the lookup of an outer folder, and f with it.
		key := Key(under(l.root, scope))
		if scope == rootScope {
			l.cache.addReaderAbove(f, key)
		} else {
			l.cache.addReader(f, key)
		}
	}
	l.cache.folders[place{l, scope}] = f
	go l.fill(f)
	return f
}

// watch records that f depends on the file key. A lookup calls it before it
// reads that file, so a write is either seen by the read or drops the lookup.
func (l *Loader) watch(f *folder, key string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if c := l.cache; c != nil && c.folders[f.place] == f {
		c.addReaderAbove(f, key)
	}
}

// addReaderAbove adds f for key and the folders above it, since a write may declare any of them.
func (c *cache) addReaderAbove(f *folder, key string) {
	for key != rootScope && c.addReader(f, key) {
		key = folderOf(key)
	}
}

func (c *cache) addReader(f *folder, key string) (added bool) {
	if _, known := c.readers[key][f]; known {
		return false
	}
	if c.readers[key] == nil {
		c.readers[key] = folders{}
	}
	c.readers[key][f] = struct{}{}
	f.watched = append(f.watched, key)
	return true
}

func (c *cache) forget(key string) {
	for f := range c.readers[strings.TrimSuffix(key, "/")] {
		c.drop(f)
	}
}

// drop removes f and the folders below it, whose chains include f's file.
func (c *cache) drop(f *folder) {
	delete(c.folders, f.place)
	if f.parent != nil {
		delete(f.parent.children, f)
	}
	for _, key := range f.watched {
		if delete(c.readers[key], f); len(c.readers[key]) == 0 {
			delete(c.readers, key)
		}
	}
	for child := range f.children {
		c.drop(child)
	}
}
