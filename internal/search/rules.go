package search

import (
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/internal/search/ignore"
)

// localRules are what one folder adds to the rules in force.
type localRules struct {
	repository         bool // a repository starts here, and the rules around it end
	exclude, gitignore *ignore.File
}

func (l localRules) over(outer *ignore.Rules) *ignore.Rules {
	if l.repository {
		outer = nil
	}
	return outer.With(l.exclude).With(l.gitignore)
}

// rulesIn reads the ignore files of f, which is at dir and holds entries.
func (s *Searcher) rulesIn(f folder, dir string, entries []entry) (l localRules) {
	for _, e := range entries {
		switch e.name {
		case ".gitignore":
			l.gitignore = parseRules(dir, readSmall(f, e.name))
		case ".git":
			gitDir := dir + e.name
			if !e.isDir { // a submodule or a linked work tree
				gitDir = s.follow(dir, strings.TrimPrefix(readSmall(f, e.name), "gitdir: "))
				if common := s.readPath(gitDir + "/commondir"); common != "" {
					gitDir = s.follow(gitDir, common)
				}
			}
			l.repository, l.exclude = true, parseRules(dir, s.readPath(gitDir+"/info/exclude"))
		}
	}
	return l
}

// rulesAbove returns the rules that the folders above dir set for it. If they
// ignore dir itself they are dropped, or naming it would find little or nothing.
func (s *Searcher) rulesAbove(top *os.File, dir string) (rules *ignore.Rules) {
	for end := 0; end < len(dir); {
		parent := dir[:end]
		name, _, _ := strings.Cut(dir[end:], "/")
		end += len(name) + 1

		var entries []entry
		for _, special := range []string{".git", ".gitignore"} {
			if info, err := s.root.Lstat(parent + special); err == nil && (info.IsDir() || info.Mode().IsRegular()) {
				entries = append(entries, entry{special, info.IsDir()})
			}
		}
		if entries != nil {
			if f, err := s.open(top, parent); err == nil {
				rules = s.rulesIn(f, parent, entries).over(rules)
				f.close()
			}
		}
		if rules.Ignores(parent, name, true) {
			rules = nil
		}
	}
	return rules
}

func parseRules(dir, content string) *ignore.File {
	if content == "" {
		return nil
	}
	return ignore.Parse(dir, content)
}

// follow returns where a path that git stored in dir leads, relative to the root.
func (s *Searcher) follow(dir, stored string) string {
	stored = strings.TrimSpace(stored)
	if rel, err := filepath.Rel(s.root.Name(), stored); err == nil && filepath.IsAbs(stored) {
		return filepath.ToSlash(rel)
	}
	return path.Join(dir, stored)
}

// readPath is readSmall for a path from the root. One that leaves the root gives nothing.
func (s *Searcher) readPath(name string) string { return readSmall(rootFolder{s.root}, name) }

// readSmall returns the content of one of git's files. As in git, one that is
// unreadable or absurdly large counts as empty.
func readSmall(f folder, name string) string {
	file, err := f.open(name)
	if err != nil {
		return ""
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, MaxHeld))
	if err != nil || len(content) == MaxHeld {
		return ""
	}
	return string(content)
}
