package history

import (
	"log/slog"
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

// event logs no value: logs travel further than the status page, and ConfigMaps hold passwords too.
func (l *logger) event(e *Event) {
	if !l.limit.Allow() {
		if l.skipped.Add(1) == 1 {
			l.log.Warn("too much drift to log it all; the report is complete")
		}
		return
	}
	log := l.log.With("object", e.ID.String())
	if e.Source != "" {
		log = log.With("source", e.Source)
	}
	if l.limit.Tokens() > logBurst/2 {
		if skipped := l.skipped.Swap(0); skipped > 0 {
			l.log.Info("logging all drift again", "skipped", skipped)
		}
	}
	if e.What == InSync || e.What == Undeclared {
		log.Info("drift cleared", "now", string(e.What))
		return
	}
	log = log.With("state", string(e.What), "cause", string(e.Cause))
	write := log.Warn
	if e.Cause == report.Release {
		write = log.Info
	}
	if len(e.Fields) == 0 {
		write("drift detected")
	}
	for i, f := range e.Fields {
		attributes := []any{"path", f.Path, "change", f.Change}
		if f.Manager != "" {
			attributes = append(attributes, "manager", f.Manager)
		}
		if i == len(e.Fields)-1 && e.Omitted > 0 {
			attributes = append(attributes, "moreFields", e.Omitted)
		}
		write("drift detected", attributes...)
	}
}
