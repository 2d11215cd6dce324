package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/batch/picture"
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

// showPicture sends only what every provider takes, since a picture that one
// refuses stays in the conversation and breaks each later request.
func showPicture(data []byte) (batch.Output, error) {
	fitted, err := picture.Fit(data, picture.Limits{})
	if err != nil {
		return batch.Output{}, fmt.Errorf("the image cannot be shown: %w", err)
	}
	scaled := ""
	if fitted.Size != fitted.Original {
		scaled = fmt.Sprintf(", scaled down from %d × %d", fitted.Original.X, fitted.Original.Y)
	}
	note := fmt.Sprintf("[An image: %s, %d × %d pixels%s.]", fitted.MIMEType, fitted.Size.X, fitted.Size.Y, scaled)
	return batch.Output{Text: note, Media: []batch.Media{{MIMEType: fitted.MIMEType, Data: fitted.Data}}, Value: Details{Note: note}}, nil
}
