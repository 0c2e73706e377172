package history

import (
	"log/slog"
	"slices"
	"sync/atomic"

	"golang.org/x/time/rate"

	"github.com/driftd/driftd/internal/report"
)

// A fleet that drifts all at once must not flood the log.
const (
	logBurst     = 500
	logPerSecond = 200
)

type logger struct {
	log     *slog.Logger
	limit   *rate.Limiter
	skipped atomic.Int64
}

func newLogger(log *slog.Logger) *logger {
	return &logger{log: log, limit: rate.NewLimiter(logPerSecond, logBurst)}
}

// allow reports whether there is room to log one more event.
func (l *logger) allow() bool {
	if !l.limit.Allow() {
		if l.skipped.Add(1) == 1 {
			l.log.Warn("too much drift to log it all; the report is complete")
		}
		return false
	}
	if l.limit.Tokens() > logBurst/2 {
		if skipped := l.skipped.Swap(0); skipped > 0 {
			l.log.Info("logging all drift again", "skipped", skipped)
		}
	}
	return true
}

// event logs no value: logs travel further than the status page, and ConfigMaps hold passwords too.
func (l *logger) event(e *Event) {
	if !l.allow() {
		return
	}
	log := l.log.With(nonEmpty("object", e.ID.String(), "source", e.Source, "application", e.Application)...)
	if e.What == InSync || e.What == Untracked {
		log.Info("drift cleared", "now", string(e.What))
		return
	}
	log = log.With(nonEmpty("state", string(e.What), "cause", string(e.Cause))...)
	write := log.Warn
	if e.Cause == report.Release {
		write = log.Info
	}
	if len(e.Fields) == 0 {
		write("drift detected", nonEmpty("manager", e.Manager, "user", e.User)...)
	}
	for i, f := range e.Fields {
		attributes := nonEmpty("path", f.Path, "change", f.Change, "manager", f.Manager, "user", f.User)
		if i == len(e.Fields)-1 && e.Omitted > 0 {
			attributes = append(attributes, "moreFields", e.Omitted)
		}
		write("drift detected", attributes...)
	}
}

// reattributed logs the users that became known, or doubtful, after their drift was logged.
func (l *logger) reattributed(o *report.Object, fields []report.Field, whole bool) {
	if !l.allow() {
		return
	}
	fields, _ = first(fields)
	if whole {
		fields = append(fields, report.Field{User: o.User, Cause: o.Cause})
	}
	for _, f := range fields {
		message := "drift attributed"
		if f.User == "" {
			message = "drift no longer attributed"
		}
		l.log.Warn(message, nonEmpty("object", o.ID().String(), "state", string(o.State), "cause", string(f.Cause), "path", f.Path, "user", f.User)...)
	}
}

// nonEmpty turns keys and values into attributes, less those with no value.
func nonEmpty(pairs ...string) (attributes []any) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			attributes = append(attributes, slog.String(pair[0], pair[1]))
		}
	}
	return attributes
}
