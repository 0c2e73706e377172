package state

import (
	"context"
	"encoding/json"
	"fmt"
	"time"
)

const cursorsKey = "notified.json"

// cursors has, for each receiver of notifications, the time up to which it has been told.
type cursors struct {
	Version   int                  `json:"version"`
	Receivers map[string]time.Time `json:"receivers"`
}

// Cursor reads the ConfigMap again, and returns how far any leader has told a receiver. It is zero if none has.
func (s *Store) Cursor(ctx context.Context, receiver string) time.Time {
	s.refresh(ctx, true)
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.cursors[receiver]
}

// SetCursor has the time saved with the next changes.
func (s *Store) SetCursor(receiver string, t time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cursors[receiver] = t
	s.changed.Send()
}

// inheritCursors takes the stored times that are later than this process's own.
func (s *Store) inheritCursors(text string) error {
	if text == "" {
		return nil
	}
	var stored cursors
	if err := json.Unmarshal([]byte(text), &stored); err != nil {
		return fmt.Errorf("%s is damaged: %w", cursorsKey, err)
	}
	if stored.Version != formatVersion {
		return fmt.Errorf("%s has the format version %d, and this driftd reads only %d",
			cursorsKey, stored.Version, formatVersion)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for receiver, t := range stored.Receivers {
		if t.After(s.cursors[receiver]) {
			s.cursors[receiver] = t
		}
	}
	return nil
}

// encodeCursors returns the text to store, or "" if there are no cursors.
func (s *Store) encodeCursors() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.cursors) == 0 {
		return "", nil
	}
	text, err := json.Marshal(cursors{formatVersion, s.cursors})
	return string(text), err
}
