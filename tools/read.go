package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/tools/internal/page"
	"github.com/toolbatch/toolbatch/tools/internal/save"
)

const defaultReadLines = 2000

type readArgs struct {
	FilePath string `json:"file_path" alias:"path" minLength:"1" jsonschema:"The file, absolute or relative to the working folder."`
	Offset   int    `json:"offset,omitempty" minimum:"0" jsonschema:"The number of the first line to show. The default is 1."`
	Limit    int    `json:"limit,omitempty" minimum:"0" jsonschema:"The most lines to show. The default is 2000."`
}

var readTool = Tool[readArgs]{
	Name: "Read",
	Description: "Reads a file in the working folder. Each line comes after its number and a tab, which are not part of the file. " +
		"A note in square brackets at the end says what was left out and how to get it. PNG, JPEG, GIF and WebP files are shown as images.",
	Access: func(args readArgs) (batch.Access, error) { return oneFile(batch.KindRead, args.FilePath) },
	Run: func(ctx context.Context, args readArgs, files Files) (batch.Output, error) {
		out, err := readFile(ctx, args, files)
		if err != nil {
			return batch.Output{}, fileError(args.FilePath, err)
		}
		return out, nil
	},
}

func readFile(ctx context.Context, args readArgs, files Files) (batch.Output, error) {
	place := files.reads[0]
	f, err := save.OpenToRead(ctx, place.Root, place.Name)
	if errors.Is(err, fs.ErrNotExist) {
		files.noteMissing(place)
	}
	if err != nil {
		return batch.Output{}, err
	}
	defer f.Close()
	p, err := page.Read(ctx, f, f.Info, max(args.Offset, 1), cmp.Or(args.Limit, defaultReadLines))
	if err != nil {
		return batch.Output{}, err
	}
	out := batch.Output{Text: p.Text, Value: Details{Partial: p.Partial, Note: p.Notes}}
	if p.Picture != nil {
		if out, err = showPicture(p.Picture); err != nil {
			return batch.Output{}, err
		}
		p.View = ledger.View{File: p.View.File, Text: out.Text, First: 1, ToEnd: true}
	}
	p.View.File = fileAt(place, f.Info, p.View.Version)
	files.account.Show(p.View)
	return out, nil
}

func showPicture(data []byte) (batch.Output, error) {
	if len(data) > 5<<20/4*3 {
		return batch.Output{}, fmt.Errorf("the image is %d bytes, over the limit of %d; make a smaller copy", len(data), 5<<20/4*3)
	}
	mimeType := http.DetectContentType(data)
	note := fmt.Sprintf("[An image: %s, %d bytes.]", mimeType, len(data))
	return batch.Output{Text: note, Media: []batch.Media{{MIMEType: mimeType, Data: data}}, Value: Details{Note: note}}, nil
}
