package report

import (
	"log/slog"
	"sync/atomic"
)

// Failure holds the error of some work that is retried, until an attempt succeeds.
// The zero value holds none. It is safe for concurrent use.
type Failure struct{ open atomic.Pointer[Error] }

// Set takes the outcome of an attempt. It logs an error when that begins or changes, and when it ends.
func (f *Failure) Set(log *slog.Logger, reason string, err error) {
	var now *Error
	if err != nil {
		now = &Error{Reason: reason, Message: err.Error()}
	}
	switch before := f.open.Swap(now); {
	case now != nil && (before == nil || *before != *now):
		log.Error(now.Message, "reason", reason)
	case now == nil && before != nil:
		log.Info("error cleared", "reason", before.Reason, "was", before.Message)
	}
}

// Forget drops the error of work that has been given up, and logs nothing.
func (f *Failure) Forget() { f.open.Store(nil) }

// Errors returns the error, or nil if the last attempt succeeded.
func (f *Failure) Errors() []Error {
	if open := f.open.Load(); open != nil {
		return []Error{*open}
	}
	return nil
}
