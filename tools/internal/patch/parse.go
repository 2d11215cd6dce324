// Package patch reads and applies the patches that OpenAI's models write, a format also known as V4A:
//
//	*** Begin Patch
//	*** Add File: new.txt
//	+a line
//	*** Delete File: old.txt
//	*** Update File: src/app.py
//	*** Move to: src/main.py
//	@@ def greet():
//	 a line that stays
//	-a line that goes
//	+a new line
//	*** End of File
//	*** End Patch
//
// "Move to" and "End of File" are optional. An update has any number of hunks.
// Each starts with one or more @@ lines, except that the first may have none.
package patch

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// maxSections bounds a patch, whose files are all open at once.
const maxSections = 1000

const (
	begin     = "*** Begin Patch"
	end       = "*** End Patch"
	moveTo    = "*** Move to:"
	endOfFile = "*** End of File"
)

// An Op is what a section does, spelled as its header.
type Op string

// The three kinds of section.
const (
	Add    Op = "*** Add File:"
	Delete Op = "*** Delete File:"
	Update Op = "*** Update File:"
)

// A Section is the part of a patch that concerns one file.
type Section struct {
	Op      Op
	Path    string
	Content []byte          // of Add
	MoveTo  string          // of Update, if it moves the file
	Hunks   []textedit.Hunk // of Update
}

// Removes reports whether the section takes away the file at Path.
func (s Section) Removes() bool { return s.Op == Delete || s.MoveTo != "" }

// A Patch is sections that apply in order.
type Patch []Section

// Paths returns each path that the patch names, once.
func (p Patch) Paths() []string {
	var paths []string
	seen := map[string]bool{"": true}
	for _, section := range p {
		for _, path := range []string{section.Path, section.MoveTo} {
			if !seen[path] {
				seen[path] = true
				paths = append(paths, path)
			}
		}
	}
	return paths
}

var (
	// Models that learned the format as a shell command still wrap it at times.
	hereDocument = regexp.MustCompile(`^(?:apply_patch\s*)?<<\s*['"]?(\w+)['"]?\s*$`)
	// lineRanges start a hunk of a unified diff. The numbers are not needed.
	lineRanges = regexp.MustCompile(`^ *-\d+(,\d+)? \+\d+(,\d+)? @@`)
)

// Parse reads a patch. Its errors are written for the model.
func Parse(text string) (Patch, error) {
	lines, err := unwrap(text)
	if err != nil {
		return nil, err
	}
	var p parser
	for i, line := range lines {
		if err := p.read(line); err != nil {
			return nil, fmt.Errorf("line %d of the patch, %.80q, %w", i+2, line, err)
		}
	}
	if len(p.patch) == 0 {
		return nil, errors.New("the patch is empty")
	}
	for _, section := range p.patch {
		if n := len(section.Hunks); n > 0 && len(section.Hunks[n-1].Lines) == 0 || section.Op == Update && n == 0 && section.MoveTo == "" {
			return nil, fmt.Errorf(`the update of %.300q has no lines after its header or its last @@; give lines that start with " ", "-" or "+"`, section.Path)
		}
	}
	return p.patch, nil
}

// unwrap returns the lines between the first marker and the last.
func unwrap(text string) ([]string, error) {
	text = strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF"))
	first, rest, _ := strings.Cut(text, "\n")
	if found := hereDocument.FindStringSubmatch(first); found != nil {
		text = strings.TrimSpace(strings.TrimSuffix(rest, found[1]))
		first, _, _ = strings.Cut(text, "\n")
	}
	// If the markers end in LF alone, a CR is meant for a new file.
	if strings.HasSuffix(first, "\r") {
		text = strings.ReplaceAll(text, "\r\n", "\n")
	}
	lines := strings.Split(text, "\n")
	if strings.TrimSpace(first) != begin {
		return nil, fmt.Errorf("the patch must start with the line %q, and not with %.80q; it is not a unified diff, and its lines end in \\n", begin, first)
	}
	if last := strings.TrimSpace(lines[len(lines)-1]); last != end {
		return nil, fmt.Errorf("the patch must end with the line %q, and not with %.80q", end, last)
	}
	return lines[1 : len(lines)-1], nil
}

// A parser builds a patch a line at a time.
type parser struct {
	patch Patch
	// blanks counts the empty lines just read. Before more of a file's lines they
	// have lost their first character, and before a header they mean nothing.
	blanks int
}

// read takes one line. Its error reads on from a quotation of it.
func (p *parser) read(line string) error {
	if line == "" || line == "\r" {
		p.blanks++
		return nil
	}
	blanks := p.blanks
	p.blanks = 0
	var section *Section
	if len(p.patch) > 0 {
		section = &p.patch[len(p.patch)-1]
	}
	// In an update, a leading space marks a line of the file, whatever follows it.
	if section == nil || section.Op != Update {
		if strings.TrimSpace(line) == "" {
			return nil
		}
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "***") {
			line = trimmed
		}
	}
	for _, op := range []Op{Add, Delete, Update} {
		if path, ok := strings.CutPrefix(line, string(op)); ok {
			return p.startSection(op, strings.TrimSpace(path))
		}
	}
	switch {
	case section != nil && section.Op == Update:
		return section.readUpdate(strings.TrimSuffix(line, "\r"), blanks)
	case section != nil && section.Op == Add && line[0] == '+':
		section.Content = append(section.Content, strings.Repeat("\n", blanks)...)
		section.Content = append(append(section.Content, line[1:]...), '\n')
		return nil
	case section != nil && section.Op == Add && line == endOfFile:
		return nil
	case section != nil && section.Op == Add && !strings.HasPrefix(line, "***"):
		return errors.New(`is in a new file, so it must start with "+"`)
	}
	return errNoHeader
}

var (
	errNoHeader = fmt.Errorf("should be a header: %q, %q or %q, and a path", Add, Update, Delete)
	errNoPath   = errors.New("names no file")
)

func (p *parser) startSection(op Op, path string) error {
	if path == "" {
		return errNoPath
	}
	if len(p.patch) == maxSections {
		return fmt.Errorf("is past the limit of %d files in one patch", maxSections)
	}
	p.patch = append(p.patch, Section{Op: op, Path: path})
	return nil
}

func (s *Section) readUpdate(line string, blanks int) error {
	if path, ok := strings.CutPrefix(line, moveTo); ok {
		if s.MoveTo != "" {
			return errors.New("is the second move of one file")
		}
		s.MoveTo = strings.TrimSpace(path)
		if s.MoveTo == "" {
			return errNoPath
		}
		return nil
	}
	if anchor, ok := strings.CutPrefix(line, "@@"); ok {
		s.startHunk(anchor)
		return nil
	}
	atEnd := strings.TrimRight(line, " \t") == endOfFile
	switch {
	case line == `\ No newline at end of file`: // a file keeps the end that it has
		return nil
	case !atEnd && strings.HasPrefix(line, "***"):
		return errNoHeader
	case !atEnd && !strings.Contains(" -+", line[:1]):
		return errors.New(`must start with " " if it stays, "-" if it goes, or "+" if it is new`)
	case len(s.Hunks) == 0:
		s.startHunk("")
		blanks = 0
	case s.Hunks[len(s.Hunks)-1].AtEnd:
		return fmt.Errorf("comes after %q", endOfFile)
	}
	hunk := &s.Hunks[len(s.Hunks)-1]
	for range blanks {
		hunk.Lines = append(hunk.Lines, " ")
	}
	if hunk.AtEnd = atEnd; !atEnd {
		hunk.Lines = append(hunk.Lines, line)
	}
	return nil
}

// startHunk reads an @@ line. Several in a row belong to one hunk.
func (s *Section) startHunk(anchor string) {
	if n := len(s.Hunks); n == 0 || len(s.Hunks[n-1].Lines) > 0 {
		s.Hunks = append(s.Hunks, textedit.Hunk{})
	}
	anchor = strings.TrimSuffix(anchor[len(lineRanges.FindString(anchor)):], " @@")
	if strings.TrimSpace(anchor) != "" {
		hunk := &s.Hunks[len(s.Hunks)-1]
		hunk.Anchors = append(hunk.Anchors, strings.TrimPrefix(anchor, " "))
	}
}
