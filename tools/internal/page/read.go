// Package page reads a file for a model: some numbered lines of a text, with
// notes on what is left out, or the bytes of a picture.
package page

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"sync"

	"github.com/toolbatch/toolbatch/internal/ledger"
	"github.com/toolbatch/toolbatch/internal/text"
	"github.com/toolbatch/toolbatch/tools/internal/textedit"
)

// maxPictureBytes bounds a picture's file, which is held in memory to be scaled.
const maxPictureBytes = 64 << 20

// A Page is what one Read shows of a file.
type Page struct {
	// Text is the numbered lines followed by Notes.
	Text, Notes string
	// Partial means that some of the file is left out.
	Partial bool
	// View has the lines, and the version of the very bytes that were read. It lacks the file's name.
	View ledger.View
	// Picture is the whole file, if that is one. Of the rest, only the version is then set.
	Picture []byte
}

// Read returns at most limit lines of an open file, from the line first on. Its
// memory does not grow with the size of a text.
func Read(ctx context.Context, file io.Reader, info fs.FileInfo, first, limit int) (Page, error) {
	source := &versionReader{ctx: ctx, file: file, size: info.Size()}
	r, release := buffered(source)
	defer release()
	head, err := sniff(r)
	picture := isPicture(head)
	if err == nil && !picture && !text.Verbatim(head) {
		decoded, release := buffered(text.NewReader(r))
		defer release()
		r = decoded
		head, err = sniff(r)
	}

	var page Page
	switch size := info.Size(); {
	case err != nil:
	case picture && size > maxPictureBytes:
		err = fmt.Errorf("the image is %d bytes, over the limit of %d; make a smaller copy", size, maxPictureBytes)
	case picture:
		page.Picture = make([]byte, size)
		_, err = io.ReadFull(r, page.Picture)
	case text.Binary(head):
		err = textedit.BinaryError(size)
	default:
		page, err = (&printer{first: first, limit: limit, countRest: source.hashed()}).render(r, size)
	}
	if err != nil {
		return Page{}, err
	}
	if !source.hashed() {
		page.View.Version = ledger.VersionOf(nil, info)
		return page, nil
	}
	_, err = io.Copy(io.Discard, source)
	page.View.Version = source.version
	return page, err
}

var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, 64<<10) }}

// buffered returns r behind a pooled buffer, and a function that gives it back.
func buffered(r io.Reader) (_ *bufio.Reader, release func()) {
	buffer := buffers.Get().(*bufio.Reader)
	buffer.Reset(r)
	return buffer, func() {
		buffer.Reset(nil)
		buffers.Put(buffer)
	}
}

func sniff(r *bufio.Reader) ([]byte, error) {
	head, err := r.Peek(text.SniffLen)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return head, err
}

// isPicture reports whether a file starts as a PNG, JPEG, GIF or WebP does.
func isPicture(head []byte) bool {
	at := func(offset int, mark string) bool {
		return bytes.HasPrefix(head[min(offset, len(head)):], []byte(mark))
	}
	if at(0, "\x89PNG\r\n\x1a\n") || at(0, "\xff\xd8\xff") {
		return true
	}
	// Text can start with these marks.
	return (at(0, "GIF87a") || at(0, "GIF89a") || at(0, "RIFF") && at(8, "WEBP")) && text.Binary(head)
}

// A versionReader finds the version of a file from the bytes that pass. It stops when ctx ends.
type versionReader struct {
	ctx        context.Context
	file       io.Reader
	size, read int64
	version    ledger.Version
}

func (r *versionReader) hashed() bool { return r.size <= ledger.MaxHashed }

// Read ends at the size that the file had when it was opened, so a log that
// keeps growing cannot hold it.
func (r *versionReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	// Files in /proc claim to be empty.
	if r.size > 0 && r.read >= r.size || r.size == 0 && r.read >= ledger.MaxHashed {
		return 0, io.EOF
	}
	n, err := r.file.Read(p)
	r.read += int64(n)
	if r.hashed() {
		_, _ = r.version.Write(p[:n])
	}
	return n, err
}
