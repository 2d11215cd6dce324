package filelock

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
)

// The journal is replaced when ended requests take this much, and half of it.
const compactAbove = 64 << 10

// Replacing the journal takes three steps. A process may stop or die after any
// of them, so whoever reads the seal does the rest.
//
//  1. A process creates an empty file with a random name, and appends a seal
//     that names it. Requests and ends that land behind a seal do not count, and
//     their writers repeat them in the next journal.
//  2. The requests that are live at the seal are written at the start of that
//     file. Everyone writes the same bytes, so a latecomer does no harm.
//  3. The file is renamed to the journal. That can succeed only once, since
//     nobody creates the name again.

func (s *session) oversized() bool { return s.journal.offset > 2*s.size+compactAbove }

// seal takes the first step, and then the others.
func (s *session) seal() error {
	name := nextPrefix + rand.Text()
	file, err := s.folder.create(name, os.O_EXCL)
	if err != nil {
		return err
	}
	file.Close()
	defer s.folder.remove(name) // it is still there if another's seal came first
	if err := s.journal.append(record{Next: name}.appendTo(nil)); err != nil {
		return err
	}
	return s.catchUp()
}

// replaceSealed takes the last two steps, and reports whether the journal has
// been replaced, by anyone. A seal whose file is gone is passed over: if the
// journal is still in place after that, the file can never replace it.
func (s *session) replaceSealed() (replaced bool, err error) {
	for _, name := range s.seals {
		if err := s.install(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return false, err
		}
		if !s.folder.holds(journalName, s.journal.openFile) {
			return true, nil
		}
	}
	return false, nil
}

func (s *session) install(name string) error {
	file, err := s.folder.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(s.records())
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return s.folder.root.Rename(name, journalName)
}
