package filelock

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/toolbatch/toolbatch/pathlock"
)

var errStale = errors.New("the lock files were removed or damaged")

// A session is a Locker's membership of the folder. It lasts until the Locker
// closes or the files under it change. It is not safe for concurrent use.
type session struct {
	line
	folder  *folder
	journal journal
	seals   []string // the files that the journal's seals name, in order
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
	s := &session{folder: f, leases: map[requestID]*lease{}, ended: map[requestID]bool{}}
	s.requests = map[requestID]request{}
	if err := s.openJournal(); err != nil {
		f.close()
		return nil, err
	}
	return s, nil
}

func (s *session) openJournal() error {
	file, err := s.folder.create(journalName, os.O_APPEND)
	if err != nil {
		return err
	}
	s.journal, s.seals = journal{openFile: file}, nil
	return nil
}

// request puts claims in the line of every process. It never waits.
func (s *session) request(claims []pathlock.Claim) (requestID, error) {
	s.lastID++
	r := record{Claims: claims, ID: requestID{s.folder.ownName, s.lastID}}
	for {
		if err := s.sync(r.appendTo(nil)); err != nil {
			s.ended[r.ID] = true // it may have been written
			return r.ID, err
		}
		// It is missing if it landed behind a seal.
		if _, counts := s.requests[r.ID]; counts {
			return r.ID, nil
		}
	}
}

// sync writes lines and the ended requests, and then reads the journal to its
// end. Own records are read back too, which gives them their place among those
// of others. An end that did not count stays in s.ended.
func (s *session) sync(lines []byte) error {
	if err := s.write(lines); err != nil {
		return err
	}
	if err := s.catchUp(); err != nil {
		return err
	}
	// A journal that is still sealed has lost the file that was to replace it.
	if len(s.seals) > 0 || s.oversized() {
		if err := s.seal(); err != nil {
			return err
		}
	}
	if time.Since(s.checked) >= checkEvery {
		s.checked = time.Now()
		s.endTheDead()
	}
	return nil
}

func (s *session) write(lines []byte) error {
	for id := range s.ended {
		lines = record{ID: id, Ended: true}.appendTo(lines)
	}
	if len(lines) == 0 {
		return nil
	}
	return s.journal.append(lines)
}

// catchUp reads the journal, and follows it if it has been replaced.
func (s *session) catchUp() error {
	for {
		// This look comes before the read. A journal is sealed before it is
		// replaced, so one that is gone and then shows no seal was removed.
		inPlace := s.folder.holds(journalName, s.journal.openFile)
		if err := s.replay(); err != nil {
			return err
		}
		if !s.folder.joined() || !inPlace && len(s.seals) == 0 {
			return errStale
		}
		if replaced, err := s.replaceSealed(); err != nil || !replaced {
			return err
		}
		old := s.journal
		if err := s.openJournal(); err != nil {
			return fmt.Errorf("%w: %w", errStale, err)
		}
		old.Close()
	}
}

// replay applies the journal's new records to the line.
func (s *session) replay() error {
	// A new journal starts with all live requests, so any other has ended.
	var absent map[requestID]request
	if s.journal.offset == 0 {
		absent = maps.Clone(s.requests)
	}
	lines, err := s.journal.read()
	if err != nil {
		return fmt.Errorf("%w: reading %s: %w", errStale, s.journal.Name(), err)
	}
	var ended []requestID
	for text := range bytes.Lines(lines) {
		var r record
		switch {
		case len(text) == 1 || json.Unmarshal(text, &r) != nil: // blank, or left unfinished
		case strings.HasPrefix(r.Next, nextPrefix):
			s.seals = append(s.seals, r.Next)
		case len(s.seals) > 0:
		case r.Ended:
			ended = append(ended, r.ID)
		default:
			delete(absent, r.ID)
			s.admit(r, text)
		}
	}
	for _, id := range slices.AppendSeq(ended, maps.Keys(absent)) {
		if s.leases[id] != nil {
			return errStale // others took this session for dead
		}
		delete(s.ended, id)
		s.remove(id)
	}
	return nil
}

// endTheDead marks the requests of dead processes as ended.
func (s *session) endTheDead() {
	dead := map[string]bool{s.folder.ownName: false}
	for id := range s.requests {
		if _, known := dead[id.Owner]; !known {
			dead[id.Owner] = s.folder.removeIfAbandoned(id.Owner)
		}
		if dead[id.Owner] {
			s.ended[id] = true
		}
	}
}

// close ends the session. Its holders are told before anyone else can have their paths.
func (s *session) close() {
	for id, held := range s.leases {
		close(held.lost)
		s.ended[id] = true
	}
	_ = s.write(nil) // or the others find out when they look for the dead
	s.journal.Close()
	s.folder.close()
}
