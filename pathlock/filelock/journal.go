package filelock

import (
	"bytes"
	"errors"
	"io"
	"math"
)

// tailSize is enough of a line's end to hold its request's ID.
const tailSize = 128

// A journal is a file of lines that any number of processes append to. It has
// no lock, which a stopped process would keep: the system puts each write whole
// at the end of the file, and that decides the order.
type journal struct {
	openFile
	offset int64  // how much has been read
	tail   []byte // the bytes before offset
}

// append adds lines with one write. The line break before them ends any line
// that a killed process or a full disk has left unfinished.
func (j *journal) append(lines []byte) error {
	_, err := j.Write(append([]byte{'\n'}, lines...))
	return err
}

// read returns the whole lines added since the last call. It reads the tail
// again, to notice a file that was cut and has grown back.
func (j *journal) read() ([]byte, error) {
	from := j.offset - int64(len(j.tail))
	text, err := io.ReadAll(io.NewSectionReader(j, from, math.MaxInt64-from))
	if err != nil {
		return nil, err
	}
	if !bytes.HasPrefix(text, j.tail) {
		return nil, errors.New("what was read from it has changed")
	}
	text = text[:bytes.LastIndexByte(text, '\n')+1]
	lines := text[len(j.tail):]
	j.offset += int64(len(lines))
	j.tail = append(j.tail[:0], text[max(0, len(text)-tailSize):]...)
	return lines, nil
}
