package batch

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
)

// The format of a journal is described in docs/durable.md. Every later release must read it.
const journalVersion = 1

// The types of entry.
const (
	entryBegin    = "begin"    // Version, Root
	entryResume   = "resume"   // Version, Root, After, and Entries, which take the place of all before
	entryCall     = "call"     // Index, Call
	entryComplete = "complete" //
	entryStart    = "start"    // Index, and Call if it was rewritten
	entryResult   = "result"   // Index, Result, Views, Seen
	entryStop     = "stop"     // Err, and the Index of the first call that it skips
	entrySeen     = "seen"     // Seen
	entryLook     = "look"     // Index, From
	entryReopen   = "reopen"   // an inline batch goes on, so it is no longer complete
)

// tornMark ends a torn line before anything is appended to it. It is ASCII's "cancel".
const tornMark = "\x18\n"

// An entry is one line of a journal.
type entry struct {
	Type    string          `json:"type"`
	Version int             `json:"version,omitempty"`
	Root    storedText      `json:"root,omitempty"`
	After   uint32          `json:"after,omitempty"` // the sum of the entry before
	Index   int             `json:"index,omitempty"`
	From    int             `json:"from,omitempty"`
	Call    *storedCall     `json:"call,omitempty"`
	Result  *storedResult   `json:"result,omitempty"`
	Err     *storedError    `json:"error,omitempty"`
	Views   json.RawMessage `json:"views,omitempty"`
	Seen    json.RawMessage `json:"seen,omitempty"`
	Entries []*entry        `json:"entries,omitempty"`

	// These become Result and Err when the entry is written. That runs the host's
	// code, so it cannot be done where the entry is made, under Batch.mu.
	result    *Result
	rewritten bool
	err       error
}

// Each line ends with a checksum that continues the one before it, so a line that is
// changed, missing, repeated or out of place is noticed.
const sumSize = len(`,"sum":"00000000"}`)

func appendSum(line []byte, sum uint32) []byte {
	line = append(line, `,"sum":"`...)
	line = hex.AppendEncode(line, binary.BigEndian.AppendUint32(make([]byte, 0, 4), sum))
	return append(line, `"}`...)
}

// encode writes the entry's line to line, and returns its sum.
func (e *entry) encode(line *encoder, previous uint32) uint32 {
	if e.result != nil {
		e.Result = storeResult(*e.result)
		if e.rewritten {
			e.Result.Call = storeCall(e.result.Call)
		}
	}
	e.Err = storeError(e.err)
	start := line.Len()
	line.entry(e)
	sum := crc32.Update(previous, crc32.IEEETable, line.Bytes()[start:])
	line.Write(append(appendSum(line.AvailableBuffer(), sum), '\n'))
	return sum
}

// decodeEntry reads a line without its end, given the sum of the one before. A journal may begin with
// a resume entry, which then says itself what that sum was.
func decodeEntry(line []byte, previous uint32, first bool) (*entry, uint32, error) {
	e := new(entry)
	err := json.Unmarshal(line, e)
	if e.Version > journalVersion {
		return nil, 0, fmt.Errorf("it has version %d of the format, and this release reads only version %d", e.Version, journalVersion)
	}
	if err != nil {
		return nil, 0, fmt.Errorf("it is damaged: %w", err)
	}
	if first {
		previous = e.After
	}
	body := line[:max(len(line)-sumSize, 0)]
	sum := crc32.Update(previous, crc32.IEEETable, body)
	if !bytes.Equal(line[len(body):], appendSum(nil, sum)) {
		return nil, 0, errors.New("it is damaged: the checksum is wrong, so this line was changed or one before it is missing")
	}
	return e, sum, nil
}
