package tools

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/jsonwalk"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/tools/internal/patch"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

type patchArgs struct {
	Input string `json:"input" alias:"patch" minLength:"1" jsonschema:"The whole patch, from *** Begin Patch to *** End Patch."`
}

const patchDescription = `Adds, changes, moves and deletes files. Either all of the patch is applied, or none of it.

*** Begin Patch
*** Add File: notes/new.txt
+each line of the new file
*** Update File: src/app.py
*** Move to: src/main.py
@@ def greet():
 a line that stays
-a line that goes
+a new line
*** Delete File: old.txt
*** End Patch

Paths are absolute or relative to the working folder, and "Move to" is optional. Start each hunk with @@, in the order of the file, and give it ` +
	`about three unchanged lines on each side. If that fits in several places, put the line that opens its class or function after the @@. ` +
	`Files keep their line ends and encoding. To add or move onto an existing file, you must have read all of it in an earlier response.`

// DeclarePatch is the [batch.Tool] for a host's own apply_patch, whose patch is
// in the argument "input" or "patch":
//
//	opts.Tools["apply_patch"] = tools.DeclarePatch
//
// A call is a write of every file that its patch names. One that deletes or
// moves a file also runs alone, as that may change where later paths lead. A call
// whose files cannot be told is a barrier, and is left for the tool to judge.
func DeclarePatch(call batch.Call) (batch.Access, error) {
	object, err := jsonwalk.Arguments(call.Args)
	if err != nil {
		return batch.Access{}, err
	}
	var texts []string
	for name, value := range jsonwalk.Members(object) {
		var text *string
		if key := strings.ToLower(string(name)); (key == "input" || key == "patch") && json.Unmarshal(value, &text) == nil && text != nil {
			texts = append(texts, *text)
		}
	}
	if len(texts) > 1 {
		return batch.Access{}, errors.New("the patch is given more than once")
	}
	access, err := patchAccess(patchArgs{strings.Join(texts, "")})
	if err != nil {
		return batch.Access{Why: "its patch cannot be read"}, nil
	}
	return access, nil
}

func patchAccess(args patchArgs) (batch.Access, error) {
	p, err := patch.Parse(args.Input)
	if err != nil {
		return batch.Access{}, err
	}
	access := batch.Access{Kind: batch.KindWrite, Writes: p.Paths()}
	for _, name := range access.Writes {
		if _, err := oneFile(batch.KindWrite, name); err != nil {
			return batch.Access{}, err
		}
	}
	if slices.ContainsFunc(p, patch.Section.Removes) {
		access.Why = "it deletes or moves a file"
	}
	return access, nil
}

func (s *Set) patchTool() Tool[patchArgs] {
	run := func(ctx context.Context, args patchArgs, files Files) (batch.Output, error) {
		p, err := patch.Parse(args.Input)
		if err != nil {
			return batch.Output{}, err
		}
		summary, err := s.applyPatch(ctx, p, files)
		if failed, ok := errors.AsType[*save.Error](err); ok {
			err = fileError(p.Paths()[failed.Index], failed.Err)
			if errors.Is(err, errMissing) && len(files.writes) > 1 { // with one path, the set does this
				err = s.suggest(ctx, files.writes[failed.Index], err)
			}
		}
		if err != nil && !errors.Is(err, save.ErrDamaged) {
			err = fmt.Errorf("no file was changed: %w", err)
		}
		return batch.Output{Text: summary}, err
	}
	return Tool[patchArgs]{Name: "apply_patch", Description: patchDescription, Access: patchAccess, Run: run}
}

func (s *Set) applyPatch(ctx context.Context, p patch.Patch, files Files) (summary string, err error) {
	for _, section := range p {
		// The path is resolved, so it is the link's target that would go.
		if section.Removes() && s.isSymlink(section.Path) {
			return "", fileError(section.Path, errors.New("it is a symbolic link, which a patch cannot delete or move"))
		}
	}
	targets := make([]save.Target, len(files.writes))
	for i, place := range files.writes {
		targets[i] = save.Target{Root: place.Root, Name: place.Name}
	}
	plan, err := p.Prepare(ctx, targets)
	if err != nil {
		return "", err
	}
	defer plan.Close()

	for _, file := range plan.Discarded() {
		err := files.checkSeen(files.writes[file.Index], file.Old, file.Before)
		// To delete a file unread is a choice. To delete a change that came after the reading is not.
		if err != nil && (file.Exists || errors.Is(err, ErrChanged)) {
			return "", &save.Error{Index: file.Index, Err: err}
		}
	}
	known := make(map[*patch.File]bool) // the moved files that the model knows in full
	for _, file := range plan.Files {
		known[file] = file.Source != nil && file.Source != file && files.knowsAll(file.Source)
	}
	if err := plan.Commit(); err != nil {
		return "", err
	}
	for _, file := range plan.Files {
		switch place := files.writes[file.Index]; {
		case !file.Exists:
			files.noteMissing(place)
		case file.Info == nil:
		case file.Source == file:
			files.noteEdit(place, file.Old, file.Before, file.After, file.Info)
		case file.Source == nil || known[file]:
			files.noteWrite(place, file.After, file.Info)
		}
	}
	return summarize(p, plan), nil
}

// knowsAll reports whether the agent has seen all of a file as it was before the patch.
func (files Files) knowsAll(file *patch.File) bool {
	info := file.Old.Info
	return files.account.Ledger.Check(fileAt(files.writes[file.Index], info, ledger.VersionOf(file.Before, info))).Unseen == 0
}

func (s *Set) isSymlink(name string) bool {
	name, _ = workspace.Expand(name)
	if !filepath.IsAbs(name) {
		name = s.space.Dir() + string(filepath.Separator) + name // Join would take ".." by the letter
	}
	info, err := os.Lstat(name)
	return err == nil && info.Mode()&fs.ModeSymlink != 0
}

// summarize gives a line to each section, and says where its hunks went.
func summarize(p patch.Patch, plan *patch.Plan) string {
	const mostNotes = 3
	var lines, notes []string
	for i, section := range p {
		verb := map[patch.Op]string{patch.Add: "Added", patch.Delete: "Deleted", patch.Update: "Updated"}[section.Op]
		line, done := verb+" "+quoted(section.Path), plan.Updates[i]
		if n := len(done.Lines); n > 0 {
			line += fmt.Sprintf(" (%s, at %s)", counted(n, "hunk", "hunks"), textedit.ListLines(done.Lines))
		}
		if section.MoveTo != "" {
			line += " and moved it to " + quoted(section.MoveTo)
		}
		lines = append(lines, line+".")
		if done.Note != "" && len(notes) < mostNotes {
			notes = append(notes, quoted(section.Path)+": "+done.Note)
		}
	}
	return strings.Join(append(lines, notes...), "\n")
}
