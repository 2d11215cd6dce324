package filelock

import (
	"encoding/binary"
	"errors"
	"os"
	"runtime"
	"time"
)

// A journal is a file of lines behind a header that says where they are. Lines
// are written outside that range and count once the header takes them in, so a
// process may die at any point. All but peek need the file's lock.
type journal struct {
	file *os.File
	seen header // as of the last read or write
}

type header struct {
	epoch      int64 // changes when the lines are replaced
	start, end int64
}

const headerSize = 24

// lock fails with errBusy unless the file comes free almost at once. A running
// process keeps it for microseconds, and the shortest sleep takes a millisecond.
func (j *journal) lock() error {
	for began := time.Now(); ; runtime.Gosched() {
		if err := tryLock(j.file); !errors.Is(err, errBusy) || time.Since(began) > 100*time.Microsecond {
			return err
		}
	}
}

func (j *journal) peek() (header, error) {
	var b [headerSize]byte
	if _, err := j.file.ReadAt(b[:], 0); err != nil {
		return header{}, err
	}
	field := func(i int) int64 { return int64(binary.LittleEndian.Uint64(b[8*i:])) }
	return header{field(0), field(1), field(2)}, nil
}

// read returns the lines added since the last call. If the lines were replaced
// meanwhile, it returns them all and reports that.
func (j *journal) read() (lines []byte, replaced bool, err error) {
	now, err := j.peek()
	if err != nil || now == j.seen && now.start >= headerSize {
		return nil, false, err
	}
	from := j.seen.end
	if replaced = now.epoch != j.seen.epoch; replaced {
		from = now.start
	}
	info, err := j.file.Stat()
	if err != nil {
		return nil, false, err
	}
	if now.start < headerSize || from < now.start || now.end < from || info.Size() < now.end {
		return nil, false, errors.New("its header does not match its content")
	}
	lines = make([]byte, now.end-from)
	if _, err := j.file.ReadAt(lines, from); err != nil {
		return nil, false, err
	}
	j.seen = now
	return lines, replaced, nil
}

func (j *journal) size() int64 { return j.seen.end - j.seen.start }

func (j *journal) append(lines []byte) error {
	return j.commit(j.seen.epoch, j.seen.start, j.seen.end, lines)
}

// replace makes lines the whole content. They must be no longer than the old ones.
func (j *journal) replace(lines []byte) error {
	// The front can be overwritten only while a copy behind it counts.
	if len(lines) > 0 {
		if err := j.commit(j.seen.epoch+1, j.seen.end, j.seen.end, lines); err != nil {
			return err
		}
	}
	if err := j.commit(j.seen.epoch+1, headerSize, headerSize, lines); err != nil {
		return err
	}
	return j.file.Truncate(j.seen.end)
}

func (j *journal) commit(epoch, start, at int64, lines []byte) error {
	if _, err := j.file.WriteAt(lines, at); err != nil {
		return err
	}
	next := header{epoch, start, at + int64(len(lines))}
	b := make([]byte, 0, headerSize)
	for _, field := range []int64{next.epoch, next.start, next.end} {
		b = binary.LittleEndian.AppendUint64(b, uint64(field))
	}
	if _, err := j.file.WriteAt(b, 0); err != nil {
		return err
	}
	j.seen = next
	return nil
}
