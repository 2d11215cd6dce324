package tools

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/internal/text"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
	"github.com/toolbatch/toolbatch/tools/internal/workspace"
)

var (
	// ErrChanged is wrapped by the error of a call that would have undone somebody else's change.
	ErrChanged = save.ErrChanged
	// ErrUnread is wrapped by the error of a call that would have destroyed a part
	// of a file which the model has never seen. See [Options.BlindWrites].
	ErrUnread = errors.New("the file exists and you have not read all of it")
)

type writeArgs struct {
	FilePath string `json:"file_path" alias:"path" minLength:"1" jsonschema:"The file, absolute or relative to the working folder."`
	Content  string `json:"content" jsonschema:"The whole new content."`
}

var writeTool = Tool[writeArgs]{
	Name: "Write",
	Description: "Creates a file in the working folder, with any missing folders, or replaces all of its content. " +
		"To replace a file you must have read all of it, in an earlier response, and it must not have changed since. To change part of a file, use Edit.",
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
	place := files.writes[0]
	old, err := save.Open(ctx, place.Root, place.Name)
	if errors.Is(err, fs.ErrNotExist) {
		info, err := save.Create(ctx, place.Root, place.Name, data)
		if err == nil {
			files.noteWrite(place, data, info)
		}
		return "Created", err
	}
	if err != nil {
		return "", err
	}
	defer old.Close()

	// A file that is known by its size and time can be refused before it is loaded.
	if old.Info.Size() > ledger.MaxHashed {
		if err := files.checkSeen(place, old, nil); err != nil {
			return "", err
		}
	}
	raw, err := old.Head(textedit.MaxBytes)
	if err != nil {
		return "", err
	}
	if err := files.checkSeen(place, old, raw); err != nil {
		return "", err
	}
	if data, err = textedit.Rewrite(raw, data); err != nil {
		return "", err
	}
	info, err := old.Replace(data)
	if err == nil {
		files.noteWrite(place, data, info)
	}
	return "Replaced", err
}

// checkSeen returns why the agent may not replace all of old, which holds raw.
func (files Files) checkSeen(place workspace.Place, old *save.File, raw []byte) error {
	verdict := files.account.Ledger.Check(fileAt(place, old.Info, ledger.VersionOf(raw, old.Info)))
	if verdict.Unseen == 0 || !verdict.Changed && (files.blindWrites || old.Info.Size() == 0) {
		return nil
	}
	advice := fmt.Sprintf("Read it from offset=%d to the end (a line that comes cut, alone with limit=1), "+
		"and write it in a later response, once you have seen the result; or use Edit", verdict.Unseen)
	if text.Binary(decoded(raw[:min(len(raw), 4*text.SniffLen)])) {
		advice = "it is not text, so unless Read can show it, remove it first or choose another name"
	}
	if verdict.Changed {
		return fmt.Errorf("%w since you last read or wrote it, so it was not written; keep those changes: %s", ErrChanged, advice)
	}
	return fmt.Errorf("%w, so it was not written; %s", ErrUnread, advice)
}

// noteWrite records that the agent supplied all of a file, which now holds data.
func (files Files) noteWrite(place workspace.Place, data []byte, info fs.FileInfo) {
	files.account.Ledger.Wrote(saved(place, data, info))
}

// noteEdit records that the agent changed a part of old, which held raw and now holds data.
func (files Files) noteEdit(place workspace.Place, old *save.File, raw, data []byte, info fs.FileInfo) {
	files.account.Ledger.Edited(saved(place, data, info), ledger.VersionOf(raw, old.Info), decoded(raw), decoded(data))
}

// noteMissing records that there is no file, so one that appears is somebody else's.
func (files Files) noteMissing(place workspace.Place) {
	files.account.Ledger.Wrote(ledger.File{Path: place.Path, Version: ledger.Missing})
}

// saved describes a file that was just given data.
func saved(place workspace.Place, data []byte, info fs.FileInfo) ledger.File {
	// A large file is known by its time of change, which the final rename has moved.
	if info.Size() > ledger.MaxHashed {
		now, err := place.Root.Lstat(place.Name)
		if err == nil && os.SameFile(now, info) && now.ModTime().Equal(info.ModTime()) {
			info = now
		}
	}
	return fileAt(place, info, ledger.VersionOf(data, info))
}

func fileAt(place workspace.Place, info fs.FileInfo, version ledger.Version) ledger.File {
	return ledger.File{Path: place.Path, ID: workspace.FileID(info), Version: version}
}

// decoded returns the text of a file as Read decodes it.
func decoded(raw []byte) []byte {
	if text.Verbatim(raw) {
		return raw
	}
	data, _ := io.ReadAll(text.NewReader(bytes.NewReader(raw))) // memory does not fail to be read
	return data
}

func counted(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return fmt.Sprintf("%d %s", n, many)
}
