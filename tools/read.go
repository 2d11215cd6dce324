package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/toolbatch/toolbatch/batch"
	"github.com/toolbatch/toolbatch/internal/text"
	"github.com/toolbatch/toolbatch/tools/internal/save"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

const (
	defaultReadLines = 2000
	maxImageBytes    = 5 << 20 / 4 * 3 // 5 MiB in base64
)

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

var readBuffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// buffered returns r behind a pooled buffer, and a function that gives it back.
func buffered(r io.Reader) (_ *bufio.Reader, release func()) {
	buffer := readBuffers.Get().(*bufio.Reader)
	buffer.Reset(r)
	return buffer, func() {
		buffer.Reset(nil)
		readBuffers.Put(buffer)
	}
}

func readFile(ctx context.Context, args readArgs, files Files) (batch.Output, error) {
	name := files.Reads[0]
	f, err := save.OpenToRead(ctx, files.Root, name)
	if errors.Is(err, fs.ErrNotExist) {
		files.seen.note(sighting{name: name, version: missing})
	}
	if err != nil {
		return batch.Output{}, err
	}
	defer f.Close()

	source := newVersionReader(f)
	r, release := buffered(contextReader{ctx, source})
	defer release()
	head, err := sniff(r)
	mimeType := imageType(head)
	if err == nil && mimeType == "" && !text.Verbatim(head) {
		decoded, release := buffered(text.NewReader(r))
		defer release()
		r = decoded
		head, err = sniff(r)
	}
	if err != nil {
		return batch.Output{}, err
	}

	var out batch.Output
	var refusal error // there is nothing more to show, so the file counts as seen
	p := page{first: 1}
	switch size := f.Info.Size(); {
	case mimeType != "" && size > maxImageBytes:
		refusal = fmt.Errorf("the image is %d bytes, over the limit of %d; make a smaller copy", size, maxImageBytes)
	case mimeType != "":
		data := make([]byte, size)
		_, err = io.ReadFull(r, data)
		out.Text = fmt.Sprintf("[An image: %s, %d bytes.]", mimeType, size)
		out.Media = []batch.Media{{MIMEType: mimeType, Data: data}}
	case text.Binary(head):
		refusal = textedit.BinaryError(size)
	default:
		p = page{first: max(args.Offset, 1), limit: cmp.Or(args.Limit, defaultReadLines), countRest: source.hashed()}
		out.Text, err = p.render(r, size)
	}
	if err != nil {
		return batch.Output{}, err
	}
	now, err := source.finish()
	if err != nil {
		return batch.Output{}, err
	}
	files.seen.noteRead(files.Root, name, now, lineRange{p.first, cmp.Or(p.next, endOfFile)})
	return out, refusal
}

func sniff(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(text.SniffLen)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// imageType returns the MIME type of an image that models accept, or "".
func imageType(head []byte) string {
	at := func(offset int, mark string) bool {
		return bytes.HasPrefix(head[min(offset, len(head)):], []byte(mark))
	}
	switch {
	case at(0, "\x89PNG\r\n\x1a\n"):
		return "image/png"
	case at(0, "\xff\xd8\xff"):
		return "image/jpeg"
	// Text can start with these two marks.
	case (at(0, "GIF87a") || at(0, "GIF89a")) && text.Binary(head):
		return "image/gif"
	case at(0, "RIFF") && at(8, "WEBP") && text.Binary(head):
		return "image/webp"
	}
	return ""
}

// A contextReader stops reading when its context ends.
type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
