package admission

import (
	"log/slog"
	"sync"
	"time"
)

// warnings logs each message at most once a minute, since any client can cause one.
type warnings struct {
	log *slog.Logger

	mu     sync.Mutex
	logged map[string]time.Time
}

func newWarnings(log *slog.Logger) *warnings {
	return &warnings{log: log, logged: map[string]time.Time{}}
}

func (w *warnings) warn(message string, cause error) {
	w.mu.Lock()
	due := time.Since(w.logged[message]) > time.Minute
	if due {
		w.logged[message] = time.Now()
	}
	w.mu.Unlock()
	if due {
		w.log.Warn(message, "error", cause)
	}
}
