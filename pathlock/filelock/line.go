package filelock

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/toolbatch/toolbatch/pathlock"
)

type requestID struct {
	Owner string // the name of the file whose lock shows that the requester lives
	N     uint64
}

// A record is one line of the journal: a request arrives, a request ends, or
// the journal is sealed.
type record struct {
	Claims []pathlock.Claim `json:",omitempty"`
	Ended  bool             `json:",omitempty"`
	Next   string           `json:",omitempty"` // in a seal, the file that is to replace the journal
	ID     requestID        // last, so that it is in the journal's tail
}

func (r record) appendTo(lines []byte) []byte {
	text, _ := json.Marshal(r) // records always encode
	return append(append(lines, text...), '\n')
}

// A line is one process's copy of the requests of all, waiting or granted.
type line struct {
	mutex    pathlock.PathMutex
	requests map[requestID]request
	arrivals uint64
	size     int64 // of the records of requests
}

type request struct {
	place   *pathlock.Reservation
	arrival uint64
	record  []byte
}

// admit puts a request at the back, unless it is in the line already.
func (q *line) admit(r record, text []byte) {
	if _, known := q.requests[r.ID]; !known {
		q.arrivals++
		q.size += int64(len(text))
		q.requests[r.ID] = request{q.mutex.Reserve(r.Claims...), q.arrivals, bytes.Clone(text)}
	}
}

func (q *line) remove(id requestID) {
	if r, ok := q.requests[id]; ok {
		delete(q.requests, id)
		q.size -= int64(len(r.record))
		r.place.Release()
	}
}

// records returns the shortest journal with these requests, in their order.
// All processes that have read up to one point get the same bytes.
func (q *line) records() []byte {
	text := make([]byte, 0, q.size)
	byArrival := func(a, b request) int { return cmp.Compare(a.arrival, b.arrival) }
	for _, r := range slices.SortedFunc(maps.Values(q.requests), byArrival) {
		text = append(text, r.record...)
	}
	return text
}
