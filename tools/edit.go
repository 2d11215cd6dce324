package tools

import (
	"context"
	"errors"
	"fmt"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

type editArgs struct {
	FilePath   string `json:"file_path" alias:"path" minLength:"1" jsonschema:"The file, absolute or relative to the working folder."`
	OldString  string `json:"old_string" jsonschema:"The exact text to replace, with its indentation and without the line numbers of Read."`
	NewString  string `json:"new_string" jsonschema:"The text to put in its place. It may be empty."`
	ReplaceAll bool   `json:"replace_all,omitempty" jsonschema:"Replace every match. By default there must be exactly one."`
}

var editTool = Tool[editArgs]{
	Name: "Edit",
	Description: "Replaces exact text in a file in the working folder. old_string must match exactly once, unless replace_all is set. " +
		"Write line breaks as \\n: the file keeps its own line ends and encoding.",
	Access: func(args editArgs) (batch.Access, error) {
		switch args.OldString {
		case "":
			return batch.Access{}, errors.New("old_string is empty; to insert text, put a line next to the place in both strings, " +
				"and to fill a new or empty file, use Write")
		case args.NewString:
			return batch.Access{}, errors.New("old_string and new_string are the same, so there is nothing to change")
		}
		return oneFile(batch.KindWrite, args.FilePath)
	},
	Run: func(ctx context.Context, args editArgs, files Files) (batch.Output, error) {
		done, err := editFile(ctx, args, files)
		if err != nil {
			return batch.Output{}, fileError(args.FilePath, err)
		}
		return batch.Output{Text: fmt.Sprintf("Edited %s: replaced %s, starting at line %d.",
			quoted(args.FilePath), counted(done.Count, "match", "matches"), done.Line)}, nil
	},
}

func editFile(ctx context.Context, args editArgs, files Files) (textedit.Edited, error) {
	place := files.writes[0]
	old, err := save.Open(ctx, place.Root, place.Name)
	if err != nil {
		return textedit.Edited{}, err
	}
	defer old.Close()
	raw, err := old.Content()
	if err != nil {
		return textedit.Edited{}, err
	}
	done, err := textedit.Replace(raw, args.OldString, args.NewString, args.ReplaceAll)
	if err != nil {
		return textedit.Edited{}, err
	}
	// The match is all that Edit relies on, so a foreign change elsewhere does not stop it.
	info, err := old.Replace(done.Content)
	if err == nil {
		files.noteEdit(place, old, raw, done.Content, info)
	}
	return done, err
}
