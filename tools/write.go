package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// ErrChanged is wrapped by the error of a Write or an Edit that would have undone somebody else's change.
var ErrChanged = save.ErrChanged

type writeArgs struct {
	FilePath string `json:"file_path" alias:"path" minLength:"1" jsonschema:"The file, absolute or relative to the working folder."`
	Content  string `json:"content" jsonschema:"The whole new content."`
}

var writeTool = Tool[writeArgs]{
	Name: "Write",
	Description: "Creates a file in the working folder, with any missing folders, or replaces all of its content. " +
		"It refuses a file that has changed since you last read or wrote it. To change part of a file, use Edit.",
	Access: func(args writeArgs) (batch.Access, error) { return oneFile(batch.KindWrite, args.FilePath) },
	Run: func(ctx context.Context, args writeArgs, files Files) (batch.Output, error) {
		verb, err := writeFile(ctx, files, []byte(args.Content))
		if err != nil {
			return batch.Output{}, fileError(args.FilePath, err)
		}
		return batch.Output{Text: fmt.Sprintf("%s %s (%s).", verb, quoted(args.FilePath), counted(len(args.Content), "byte", "bytes"))}, nil
	},
}

func writeFile(ctx context.Context, files Files, data []byte) (verb string, err error) {
	name := files.Writes[0]
	old, err := save.Open(ctx, files.Root, name)
	if errors.Is(err, fs.ErrNotExist) {
		info, err := save.Create(ctx, files.Root, name, data)
		if err == nil {
			files.seen.note(sighting{name: name, version: versionOf(data, info)})
		}
		return "Created", err
	}
	if err != nil {
		return "", err
	}
	defer old.Close()

	var before version
	seen, known := files.seen.last(files.Root, name)
	if known || old.HardLinked() {
		if before, err = newVersionReader(old).finish(); err != nil {
			return "", err
		}
	}
	switch {
	case known && seen.version != before:
		return "", fmt.Errorf("%w since you last read or wrote it, so it was not written; Read it again, and keep those changes", ErrChanged)
	case len(seen.unread) > 0:
		return "", fmt.Errorf("%w and you have not read all of it since, so it was not written; Read it from offset=%d to the end, or use Edit",
			ErrChanged, seen.unread[0].first)
	}
	raw, err := old.Head(textedit.MaxBytes)
	if err != nil {
		return "", err
	}
	if data, err = textedit.Rewrite(raw, data); err != nil {
		return "", err
	}
	return "Replaced", files.save(ctx, old, before, data, nil)
}

// save replaces the content of the call's file, and notes that the agent did.
func (files Files) save(ctx context.Context, old *save.File, before version, data []byte, unread []lineRange) error {
	name, linked := files.Writes[0], old.HardLinked()
	info, err := old.Replace(ctx, data)
	if err != nil {
		return err
	}
	after := versionOf(data, info)
	if linked {
		files.seen.noteLinks(files.Root, name, before, after)
	}
	files.seen.note(sighting{name: name, version: after, unread: unread})
	return nil
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
