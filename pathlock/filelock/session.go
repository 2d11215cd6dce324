package filelock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// The journal is rewritten when ended requests take this much, and half of it.
const compactAbove = 64 << 10

var (
	errBusy  = errors.New("another process has the journal locked")
	errStale = errors.New("the lock files were removed or damaged")
)

// A session is a Locker's membership of the folder. It lasts until the Locker
// closes or the files under it change. It is not safe for concurrent use.
type session struct {
	line
	folder  *folder
	journal journal
	lastID  uint64
	leases  map[requestID]*lease // this session's requests
	ended   map[requestID]bool   // not in the journal yet
	checked time.Time            // when it last looked for the dead
}

func newSession(dir string) (*session, error) {
	f, err := openFolder(dir)
	if err != nil {
		return nil, err
	}
	s := &session{folder: f, journal: journal{file: f.journal.File}, leases: map[requestID]*lease{}}
	s.requests, s.ended = map[requestID]request{}, map[requestID]bool{}
	return s, nil
}

func (s *session) nextID() requestID {
	s.lastID++
	return requestID{s.folder.ownName, s.lastID}
}

// due reports whether there is reason to sync. Only a waiter needs the news, so
// a process that is stopped at any other time cannot have the journal locked.
func (s *session) due(waiting bool) bool {
	if len(s.ended) > 0 {
		return true
	}
	if !waiting {
		return !s.folder.intact()
	}
	now, err := s.journal.peek()
	return err != nil || now != s.journal.seen || time.Since(s.checked) >= checkEvery
}

// sync reads what others have written, and then writes the ended requests and
// add. It never waits. If it fails, add is not in the journal.
func (s *session) sync(add []record) error {
	if err := s.journal.lock(); err != nil {
		return err
	}
	defer unlock(s.journal.file)
	if err := s.catchUp(); err != nil {
		return err
	}
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	for id := range s.ended {
		_ = out.Encode(record{ID: id, Ended: true}) // records always encode
	}
	for _, r := range add {
		_ = out.Encode(r)
	}
	if text.Len() == 0 {
		return nil
	}
	if err := s.journal.append(text.Bytes()); err != nil {
		return err
	}
	s.ended = map[requestID]bool{}
	// Own records are decoded too, so that all processes see the same names.
	if err := s.replay(text.Bytes(), false); err != nil {
		return err
	}
	if s.journal.size() > 2*s.size+compactAbove {
		_ = s.journal.replace(s.records()) // it stays valid, and the next write tries again
	}
	return nil
}

func (s *session) catchUp() error {
	joining := !s.folder.joined()
	if !s.folder.intact() {
		return errStale
	}
	var living map[string]bool
	if joining || time.Since(s.checked) >= checkEvery {
		var err error
		if living, err = s.folder.survey(); err != nil {
			return err
		}
		s.checked = time.Now()
	}
	if joining && len(living) == 0 {
		// Whatever is there was left by the dead, perhaps torn by a loss of power.
		if err := s.journal.replace(nil); err != nil {
			return err
		}
	}
	records, whole, err := s.journal.read()
	if err == nil {
		err = s.replay(records, whole)
	}
	if err != nil {
		// Removing it ends every session, and the first to join after that starts afresh.
		_ = s.folder.root.Remove(journalName)
		return fmt.Errorf("%w: reading %s: %w", errStale, s.journal.file.Name(), err)
	}
	if living != nil {
		for id := range s.requests {
			if !living[id.Owner] {
				s.ended[id] = true
			}
		}
	}
	if joining {
		return s.folder.join()
	}
	return nil
}

func (s *session) replay(records []byte, whole bool) error {
	ended, err := s.admit(records, whole)
	for _, id := range ended {
		s.end(id)
	}
	return err
}

// close ends the session. Its holders are told before anyone else can have their paths.
func (s *session) close() {
	for id, held := range s.leases {
		close(held.lost)
		s.ended[id] = true
	}
	if len(s.ended) > 0 {
		_ = s.sync(nil) // or the others find out at their next survey
	}
	s.folder.close()
}
