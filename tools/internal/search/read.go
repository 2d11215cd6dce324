package search

import (
	"bytes"
	"errors"
	"io"

	"github.com/toolbatch/toolbatch/internal/text"
)

// MaxHeld is the most of a file that is in memory at once. A longer line is
// skipped, and a multiline search takes a larger file in pieces.
const MaxHeld = 32 << 20

// chunkSize is how much is read at a time. It stays in the processor's cache while it is searched.
const chunkSize = 64 << 10

// spareSize holds nearly every long line or whole file, and is still small enough to keep.
const spareSize = 4 << 20

// A window is the part of a file that is in memory.
type window struct {
	src  io.Reader
	held []byte
	eof  bool
}

// fill reads until the window is full or the file ends.
func (w *window) fill() error {
	for !w.eof && len(w.held) < cap(w.held) {
		n, err := w.src.Read(w.held[len(w.held):cap(w.held)])
		w.held = w.held[:len(w.held)+n]
		if w.eof = errors.Is(err, io.EOF); err != nil && !w.eof {
			return err
		}
	}
	return nil
}

// start fills the window with the beginning of the file's text.
func (w *window) start() error {
	err := w.fill()
	if err == nil && !text.Verbatim(w.held) {
		w.src = text.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(w.held)), w.src))
		w.held, w.eof = w.held[:0], false
		err = w.fill()
	}
	if err == nil && text.Binary(w.held) {
		return ErrBinary
	}
	return err
}

func (w *window) drop(n int) { w.held = w.held[:copy(w.held, w.held[n:])] }

// larger returns an empty buffer with more room than size.
func (w *worker) larger(size int) []byte {
	if size >= spareSize {
		return make([]byte, 0, min(4*size, MaxHeld))
	}
	if w.spare == nil {
		w.spare = make([]byte, 0, spareSize)
	}
	return w.spare
}

// wholeLines returns how much of the window is complete lines.
func (w *window) wholeLines() int {
	// The forward search is the far faster way to learn that there is none.
	if bytes.IndexByte(w.held, '\n') < 0 {
		return 0
	}
	return bytes.LastIndexByte(w.held, '\n') + 1
}

// read passes a file to the scans in pieces of whole lines, for as long as one of them wants more.
func (w *worker) read(f folder, name string, scans []fileScan) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	win := window{src: file, held: w.buf[:0]}
	if err := win.start(); err != nil {
		return err
	}
	if bytes.IndexByte(win.held, '\n') < 0 && bytes.IndexByte(win.held, '\r') >= 0 {
		for i := range scans {
			scans[i].tally.BareCR.add(Gap{Count: 1, First: scans[i].dir + name})
		}
	}
	multiline := scans[0].Regexp.multiline // such a search shares no job
	inLongLine := false
	for {
		if inLongLine {
			_, rest, ended := bytes.Cut(win.held, []byte{'\n'})
			win.drop(len(win.held) - len(rest))
			inLongLine = !ended
		}
		switch whole := win.wholeLines(); {
		case win.eof:
			if whole < len(win.held) && !multiline {
				win.held = append(win.held, '\n')
			}
			feed(scans, win.held, true)
			return nil
		case len(win.held) < cap(win.held): // a long line has just been dropped
		case (whole == 0 || multiline) && cap(win.held) < MaxHeld:
			win.held = append(w.larger(cap(win.held)), win.held...)
		case whole == 0:
			for i := range scans {
				scans[i].skipLine()
			}
			inLongLine = true
		default:
			feed(scans, win.held[:whole], false)
			win.drop(whole)
		}
		if !anyWantsMore(scans) {
			return nil
		}
		if err := win.fill(); err != nil {
			return err
		}
	}
}

func feed(scans []fileScan, piece []byte, last bool) {
	for i := range scans {
		if scans[i].wantsMore() {
			scans[i].feed(piece, last)
		}
	}
}

func anyWantsMore(scans []fileScan) bool {
	for i := range scans {
		if scans[i].wantsMore() {
			return true
		}
	}
	return false
}
