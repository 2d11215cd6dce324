package search

import (
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/toolbatch/toolbatch/internal/regular"
	"github.com/toolbatch/toolbatch/tools/internal/search/ignore"
)

// localRules are what one folder adds to the rules in force.
type localRules struct {
	repository         bool // a repository starts here, and the rules around it end
	exclude, gitignore *ignore.File
	err                error // why there is no gitignore
}

// over returns the rules in force in dir.
func (l localRules) over(outer *ignore.Rules, dir string, tally *Result) *ignore.Rules {
	if l.err != nil {
		tally.noteSkipped(dir+".gitignore", l.err)
	}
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
			if s.deniesLinked(dir, e.name) {
				continue
			}
			content, err := readSmall(f, e.name)
			l.gitignore, l.err = parseRules(dir, content), err
		case ".git":
			gitDir := dir + e.name
			if !e.isDir { // a submodule or a linked work tree
				gitDir = s.follow(dir, strings.TrimPrefix(s.readPath(gitDir), "gitdir: "))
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
func (s *Searcher) rulesAbove(top *os.File, dir string, tally *Result) (rules *ignore.Rules) {
	for end := 0; end < len(dir); {
		parent := dir[:end]
		name, _, _ := strings.Cut(dir[end:], "/")
		end += len(name) + 1

		var entries []entry
		for _, special := range []string{".git", ".gitignore"} {
			if info, err := s.root.Lstat(parent + special); err == nil && (info.IsDir() || regular.Is(info.Mode())) {
				entries = append(entries, entry{special, info.IsDir()})
			}
		}
		if entries = s.visible(parent, entries); len(entries) > 0 {
			if f, err := s.open(top, parent); err == nil {
				rules = s.rulesIn(f, parent, entries).over(rules, parent, tally)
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

// readPath returns the content of a file that a repository may have, or nothing.
// It is nothing too if the path leaves the root, or is denied.
func (s *Searcher) readPath(name string) string {
	if s.denies(name) {
		return ""
	}
	content, _ := readSmall(rootFolder{s.root}, name)
	return content
}

func readSmall(f folder, name string) (string, error) {
	const limit = 4 << 20
	file, err := f.open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, limit+1))
	if len(content) > limit {
		return "", fmt.Errorf("an ignore file over %d MiB is not applied", limit>>20)
	}
	return string(content), err
}
