package batch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/toolbatch/toolbatch/internal/ledger"
)

// A history is what a journal says.
type history struct {
	root     string
	calls    []callHistory
	others   []*entry // the entries that are not about one call's course, in order
	begun    bool
	complete bool
	seen     *ledger.Ledger // what others say of files

	sum  uint32 // of the last whole entry
	size int
	torn bool
}

// A callHistory holds the entries that still matter for one call.
type callHistory struct {
	call   *entry
	paused *entry // its latest pause
	start  *entry // since that pause
	result *entry
}

func readHistory(journal io.Reader, limit int) (*history, error) {
	h := new(history)
	lines := bufio.NewReader(io.LimitReader(journal, max(int64(limit)+1, int64(limit))))
	if mark, _ := lines.Peek(len(byteOrderMark)); string(mark) == byteOrderMark {
		h.size, _ = lines.Discard(len(mark))
	}
	for number := 1; ; number++ {
		// What is not a journal is refused before all of it is read.
		if head, _ := lines.Peek(len(entryPrefix)); !h.begun && !couldBeEntry(head) {
			return nil, errors.New("it does not begin as a journal does, so it is something else or was not stored byte for byte")
		}
		line, err := h.nextLine(lines, limit)
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		last := err != nil
		if err := h.readLine(line, last); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if last {
			h.torn = len(line) > 0
			return h, nil
		}
	}
}

// nextLine is ReadBytes, except that it refuses a line that passes the limit before
// it joins the pieces, which would take twice that much memory.
func (h *history) nextLine(lines *bufio.Reader, limit int) ([]byte, error) {
	var pieces [][]byte
	for {
		piece, err := lines.ReadSlice('\n')
		h.size += len(piece)
		if h.size > limit {
			return nil, tooLarge(limit)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(append(pieces, piece), nil), err
		}
		pieces = append(pieces, bytes.Clone(piece))
	}
}

func (h *history) readLine(line []byte, last bool) error {
	// A journal that went through a text file on Windows has gained carriage returns.
	line = bytes.TrimRight(line, "\r\n")
	if len(bytes.TrimSpace(line)) == 0 {
		return nil // the checksums would show if an entry had been here
	}
	if last || bytes.HasSuffix(line, []byte(tornMark[:1])) {
		// After a power cut a file may end in zeros.
		line = bytes.TrimRight(line, "\x00\r"+tornMark)
		// An entry that lacks only its line end counts. If an editor or a database has
		// trimmed that from a start, ignoring the entry would repeat its effect.
		if !bytes.HasPrefix(line, []byte("{")) || json.NewDecoder(bytes.NewReader(line)).Decode(new(struct{})) != nil {
			return nil
		}
	}
	e, sum, err := decodeEntry(line, h.sum, !h.begun)
	if err != nil {
		return err
	}
	err = h.applyLine(e, !h.begun)
	h.sum, h.begun = sum, true
	return err
}

const (
	entryPrefix   = `{"type":"`
	byteOrderMark = "\uFEFF"
)

func couldBeEntry(head []byte) bool {
	start, _, _ := strings.Cut(string(head), tornMark[:1])
	return strings.HasPrefix(entryPrefix, start)
}

var errOutOfPlace = errors.New("it is damaged: the entry does not fit those before it")

func (h *history) applyLine(e *entry, first bool) error {
	opens := e.Type == entryResume || e.Type == entryBegin && first
	switch {
	case !opens && !first:
		return h.apply(e)
	case !opens || e.Version != journalVersion:
		return errOutOfPlace
	}
	*h = history{root: string(e.Root), size: h.size}
	for _, earlier := range e.Entries {
		if err := h.apply(earlier); err != nil {
			return err
		}
	}
	return nil
}

func (h *history) apply(e *entry) error {
	if e == nil {
		return errOutOfPlace
	}
	added := e.Index >= 0 && e.Index < len(h.calls)
	open := added && h.calls[e.Index].result == nil
	switch {
	case e.Type == entryCall && e.Call != nil && e.Index == len(h.calls) && !h.complete:
		h.calls = append(h.calls, callHistory{call: e})
	case e.Type == entryComplete, e.Type == entryReopen && h.complete:
		h.complete = e.Type == entryComplete
	case e.Type == entryStart && open:
		h.calls[e.Index].start = e
	case e.Type == entryResult && open && e.Result != nil && e.Result.Status == StatusPaused.String():
		h.calls[e.Index].paused, h.calls[e.Index].start = e, nil
	case e.Type == entryResult && open && e.Result != nil && e.Result.Status != Status(0).String():
		h.calls[e.Index].result = e
	case e.Type == entryStop && e.Err != nil && e.Index >= 0 && e.Index <= len(h.calls), e.Type == entryLook && added && !open:
		h.others = append(h.others, e)
	case e.Type != entrySeen:
		return errOutOfPlace
	}
	if e.Seen != nil {
		h.others = append(h.others, &entry{Type: entrySeen, Seen: e.Seen})
		e.Seen = nil
	}
	return nil
}

// entries returns a list of entries that says the same as the journal.
func (h *history) entries() []*entry {
	var entries []*entry
	for _, c := range h.calls {
		for _, e := range []*entry{c.call, c.paused, c.start, c.result} {
			if e != nil {
				entries = append(entries, e)
			}
		}
	}
	if h.complete {
		entries = append(entries, &entry{Type: entryComplete})
	}
	return append(entries, h.others...)
}
