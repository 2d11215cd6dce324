package filelock

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/toolbatch/toolbatch/pathlock"
)

type requestID struct {
	Owner string // the name of the file whose lock shows that the requester lives
	N     uint64
}

// A record is one line of the journal: a request arrives, or ends.
type record struct {
	ID     requestID
	Claims []pathlock.Claim `json:",omitempty"`
	Ended  bool             `json:",omitempty"`
}

// A line is one process's copy of the requests of all, waiting or granted.
type line struct {
	mutex    pathlock.PathMutex
	requests map[requestID]request
	size     int64 // of the records of requests
}

type request struct {
	place  *pathlock.Reservation
	record []byte
}

// admit adds the requests that arrive in records, and returns those that end. If
// records are the whole journal, a request that is not among them has ended too.
func (q *line) admit(records []byte, whole bool) (ended []requestID, err error) {
	var absent map[requestID]request
	if whole {
		absent = maps.Clone(q.requests)
	}
	for text := range bytes.Lines(records) {
		var r record
		if err := json.Unmarshal(text, &r); err != nil {
			return nil, err
		}
		delete(absent, r.ID)
		if _, known := q.requests[r.ID]; r.Ended {
			ended = append(ended, r.ID)
		} else if !known {
			q.size += int64(len(text))
			q.requests[r.ID] = request{q.mutex.Reserve(r.Claims...), bytes.Clone(text)}
		}
	}
	return slices.AppendSeq(ended, maps.Keys(absent)), nil
}

func (q *line) end(id requestID) {
	if r, ok := q.requests[id]; ok {
		delete(q.requests, id)
		q.size -= int64(len(r.record))
		r.place.Release()
	}
}

// records returns the shortest journal with these requests. Their order is not
// kept, and not needed: a process saw all that came before its own when it wrote it.
func (q *line) records() []byte {
	text := make([]byte, 0, q.size)
	for _, r := range q.requests {
		text = append(text, r.record...)
	}
	return text
}
