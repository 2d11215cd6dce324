package patch

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"syscall"

	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// A File is one of a patch's files, as it was and as the patch leaves it.
type File struct {
	Index  int        // of its first name in [Patch.Paths]
	Old    *save.File // nil if there was none
	Before []byte     // nil if Old is too large to load
	After  []byte
	Exists bool // after the patch
	// Source is the file whose old content After was made from: this one, one that
	// was moved here, or nil if the patch supplies all of it.
	Source *File
	Info   fs.FileInfo // after Commit, unless it is gone or has not changed

	target save.Target
}

// A Plan is a patch worked out in memory, with its files locked. It must be closed.
type Plan struct {
	Files []*File
	// Updates has the outcome of each section's hunks, without the content.
	Updates []textedit.Patched

	byPath map[string]*File
	budget int // the bytes that sections may still work through
}

// Prepare opens the files and applies the sections in memory. targets are where
// [Patch.Paths] lead. An error about one of them is a [*save.Error] with its index.
func (p Patch) Prepare(ctx context.Context, targets []save.Target) (*Plan, error) {
	plan := &Plan{byPath: make(map[string]*File), Updates: make([]textedit.Patched, len(p)), budget: 2 * save.MaxBytes}
	var distinct []save.Target
	byTarget := make(map[save.Target]*File)
	for i, path := range p.Paths() {
		if byTarget[targets[i]] == nil {
			byTarget[targets[i]] = &File{Index: i, target: targets[i]}
			plan.Files, distinct = append(plan.Files, byTarget[targets[i]]), append(distinct, targets[i])
		}
		plan.byPath[path] = byTarget[targets[i]]
	}
	opened, err := save.OpenAll(ctx, distinct)
	if err != nil {
		return nil, blame(plan.Files, err)
	}
	for i, file := range plan.Files {
		file.Old = opened[i]
	}
	if err := plan.work(p); err != nil {
		plan.Close()
		return nil, err
	}
	return plan, nil
}

func (plan *Plan) work(p Patch) error {
	for _, file := range plan.Files {
		if err := plan.load(file); err != nil {
			return &save.Error{Index: file.Index, Err: err}
		}
	}
	for i, section := range p {
		file := plan.byPath[section.Path]
		var err error
		switch {
		case section.Op == Add:
			file.After, err = textedit.Rewrite(file.Before, section.Content)
			file.Exists, file.Source = true, nil
		case !file.Exists:
			err = fs.ErrNotExist
		case section.Op == Delete:
			file.Exists, file.Source = false, nil
		default:
			plan.Updates[i], err = plan.update(file, section)
		}
		if err != nil {
			return &save.Error{Index: file.Index, Err: err}
		}
	}
	return plan.checkFolders()
}

// checkFolders refuses a patch that makes one name both a file and a folder.
func (plan *Plan) checkFolders() error {
	exists := make(map[save.Target]bool)
	for _, file := range plan.Files {
		exists[file.target] = file.Exists
	}
	for _, file := range plan.Files {
		for dir := filepath.Dir(file.target.Name); file.Exists && dir != "."; dir = filepath.Dir(dir) {
			if exists[save.Target{Root: file.target.Root, Name: dir}] {
				return &save.Error{Index: file.Index, Err: syscall.ENOTDIR}
			}
		}
	}
	return nil
}

// load reads a file, unless it is too large for anything but to be deleted or replaced.
func (plan *Plan) load(file *File) (err error) {
	if file.Old == nil {
		return nil
	}
	file.Exists, file.Source = true, file
	if size := file.Old.Info.Size(); size <= save.MaxBytes {
		if err := plan.spend(int(size)); err != nil {
			return err
		}
		file.Before, err = file.Old.Content()
		file.After = file.Before
	}
	return err
}

func (plan *Plan) spend(bytes int) error {
	if plan.budget -= bytes; plan.budget < 0 {
		return fmt.Errorf("the patch's files come to over %d bytes together; send several patches", save.MaxBytes)
	}
	return nil
}

func (plan *Plan) update(file *File, section Section) (done textedit.Patched, err error) {
	if file.Source != nil && file.Source.Before == nil {
		_, err := file.Source.Old.Content() // says that it is too large
		return done, err
	}
	if len(section.Hunks) > 0 {
		if err := plan.spend(len(file.After)); err != nil {
			return done, err
		}
		done, err = textedit.Patch(file.After, section.Hunks)
		if err != nil {
			return done, err
		}
		file.After, done.Content = done.Content, nil
	}
	if to := plan.byPath[section.MoveTo]; to != nil && to != file {
		to.After, to.Exists, to.Source = file.After, true, file.Source
		file.Exists, file.Source = false, nil
	}
	return done, nil
}

// Discarded returns the files whose old content the patch keeps under no name.
func (plan *Plan) Discarded() (files []*File) {
	kept := make(map[*File]bool)
	for _, file := range plan.Files {
		kept[file.Source] = true
	}
	for _, file := range plan.Files {
		if file.Old != nil && !kept[file] {
			files = append(files, file)
		}
	}
	return files
}

// Commit saves all of the files or none.
func (plan *Plan) Commit() error {
	var changed []*File
	var changes []save.Change
	for _, file := range plan.Files {
		if file.Old == nil && !file.Exists || file.Source == file && bytes.Equal(file.Before, file.After) {
			continue
		}
		change := save.Change{Target: file.target, Old: file.Old, Data: file.After, Remove: !file.Exists}
		if file.Source != nil && file.Source != file {
			change.MovedFrom = file.Source.Old
		}
		changed, changes = append(changed, file), append(changes, change)
	}
	infos, err := save.Commit(changes)
	for i, info := range infos {
		changed[i].Info = info
	}
	return blame(changed, err)
}

// Close closes and unlocks the files.
func (plan *Plan) Close() {
	for _, file := range plan.Files {
		if file.Old != nil {
			file.Old.Close()
		}
	}
}

// blame turns an index among files into one among the patch's paths.
func blame(files []*File, err error) error {
	if failed, ok := errors.AsType[*save.Error](err); ok {
		return &save.Error{Index: files[failed.Index].Index, Err: failed.Err}
	}
	return err
}
