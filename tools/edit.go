package tools

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/text"
)

// maxEditBytes bounds a file before and after an Edit, which holds both in memory.
const maxEditBytes = 256 << 20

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
			quoted(args.FilePath), counted(done.count, "match", "matches"), done.line)}, nil
	},
}

func editFile(ctx context.Context, args editArgs, files Files) (edited, error) {
	name := files.Writes[0]
	old, err := openRegular(files.Root, name, os.O_RDWR)
	if err != nil {
		return edited{}, err
	}
	defer old.Close()
	if size := old.info.Size(); size > maxEditBytes {
		return edited{}, fmt.Errorf("it is %d bytes, over Edit's limit of %d", size, maxEditBytes)
	}
	raw, err := old.head(maxEditBytes)
	if err != nil {
		return edited{}, err
	}
	done, err := editBytes(raw, args)
	if err != nil {
		return edited{}, err
	}
	// The match is all that Edit relies on, so a foreign change elsewhere does
	// not stop it. But the agent has still not seen that change.
	before := versionOf(raw, old.info)
	var unread []lineRange
	if seen, known := files.seen.last(files.Root, name); known && (seen.version != before || len(seen.unread) > 0) {
		unread = allLines
	}
	return done, files.save(ctx, old, before, done.content, unread)
}

// edited is the outcome of an edit.
type edited struct {
	content []byte
	count   int
	line    int // of the first match
}

func editBytes(raw []byte, args editArgs) (edited, error) {
	doc, err := parseDocument(raw)
	if err != nil {
		return edited{}, err
	}
	if text.Binary(doc.text) {
		return edited{}, binaryError(int64(len(raw)))
	}
	done, err := newSubstitution(doc.text, args.OldString, args.NewString).apply(args.ReplaceAll)
	if err != nil {
		return edited{}, err
	}
	done.content, err = doc.encode(done.content)
	return done, err
}
