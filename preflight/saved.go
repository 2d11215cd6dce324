package preflight

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

const transcriptVersion = 1

// savedTranscript is the stored format. Every later release must read version 1.
type savedTranscript struct {
	Version int          `json:"version"`
	Entries []savedEntry `json:"entries"`
	Taken   int          `json:"taken"`
	Rules   []rules      `json:"rules"`
}

type savedEntry struct {
	Name string `json:"name"`
	Text string `json:"text"`
}

// MarshalJSON saves the transcript, so that an agent which goes on in another
// process is sent neither a rule twice nor an entry that it has taken.
//
// The format is an object with "version", which is 1; "entries", the log, each
// with "name" and "text"; "taken", how many of them Take has returned; and
// "rules", which gives for each "scope" in force the "sha256" of its file's name
// and text, and how many bytes of that text were "shown".
func (t *Transcript) MarshalJSON() ([]byte, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	saved := savedTranscript{Version: transcriptVersion, Taken: t.taken}
	for _, entry := range t.entries {
		saved.Entries = append(saved.Entries, savedEntry{entry.Name, entry.Text})
	}
	for _, scope := range slices.Sorted(maps.Keys(t.rules)) {
		saved.Rules = append(saved.Rules, t.rules[scope])
	}
	return json.Marshal(saved)
}

// UnmarshalJSON replaces the transcript with one that MarshalJSON saved. After
// an error the transcript is unchanged.
func (t *Transcript) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil // as for any other type
	}
	restored, err := restore(data)
	if err != nil {
		return fmt.Errorf("preflight: saved transcript: %w", err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.log = restored
	return nil
}

func restore(data []byte) (log, error) {
	var saved savedTranscript
	// A newer version may have another shape, so its number is the better message.
	err := json.Unmarshal(data, &saved)
	switch {
	case saved.Version > transcriptVersion:
		return log{}, fmt.Errorf("it has version %d, and this release reads version %d", saved.Version, transcriptVersion)
	case err != nil:
		return log{}, err
	case saved.Version != transcriptVersion:
		return log{}, errors.New("it has no version")
	case saved.Taken < 0 || saved.Taken > len(saved.Entries):
		return log{}, fmt.Errorf("%d of its %d entries are marked as taken", saved.Taken, len(saved.Entries))
	}
	restored := log{taken: saved.Taken, rules: map[string]rules{}}
	for i, entry := range saved.Entries {
		if !restored.set(entry.Name, entry.Text) {
			return log{}, fmt.Errorf("entry %d changes nothing", i+1)
		}
	}
	for _, r := range saved.Rules {
		if _, inForce := restored.current[SectionName(r.Scope)]; !inForce {
			return log{}, fmt.Errorf("it has no entry for the rules of %q", r.Scope)
		}
		restored.rules[r.Scope] = r
	}
	return restored, nil
}
