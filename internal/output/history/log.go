package history

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
)

// A fleet that drifts all at once must not flood the log.
const (
	logBurst     = 500
	logPerSecond = 200
	logFields    = 20
	// logValue is in bytes.
	logValue = 1024
)

type logger struct {
	log     *slog.Logger
	values  bool
	limit   *rate.Limiter
	skipped atomic.Int64
}

// Logging returns a subscriber that writes a line for each field of each event, with or without its values.
func Logging(log *slog.Logger, values bool) func(*Event) {
	l := &logger{log: log, values: values, limit: rate.NewLimiter(logPerSecond, logBurst)}
	return l.event
}

// allow reports whether there is room to log one more event.
func (l *logger) allow() bool {
	if !l.limit.Allow() {
		if l.skipped.Add(1) == 1 {
			l.log.Warn("too much drift to log it all; the report and the history are complete")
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

func (l *logger) event(e *Event) {
	if e.Type == RepairFailed || !l.allow() { // the repair logs its own failure
		return
	}
	if e.Type == Gap {
		l.log.Info("gap in the history", nonEmpty("since", phrase.Time(e.Since), "until", phrase.Time(e.Until),
			"why", e.Reason, "cluster", e.Cluster, "event", e.ID)...)
		return
	}
	fields := e.Fields[:min(len(e.Fields), logFields)]
	if len(fields) == 0 {
		fields = []Field{{Author: e.Author, Cause: e.Cause, Ending: e.Ending}}
	}
	for i, f := range fields {
		attributes := l.attributesOf(e, f)
		if more := len(e.Fields) - logFields; i == len(fields)-1 && more > 0 {
			attributes = append(attributes, "moreFields", more)
		}
		level, message := headline(e, f)
		l.log.Log(context.Background(), level, message, attributes...)
	}
}

func headline(e *Event, f Field) (slog.Level, string) {
	switch {
	case e.Type == Release:
		return slog.LevelInfo, "released"
	case e.Type == Accepted:
		return slog.LevelInfo, "drift accepted"
	case e.Action == report.Deleted:
		return slog.LevelInfo, "deleted"
	case f.Ending != "":
		return slog.LevelInfo, "drift cleared"
	case e.Type == Attributed && f.User == "":
		return slog.LevelWarn, "drift no longer attributed"
	case e.Type == Attributed:
		return slog.LevelWarn, "drift attributed"
	case f.Cause == report.Release:
		return slog.LevelInfo, "drift detected"
	}
	return slog.LevelWarn, "drift detected"
}

func (l *logger) attributesOf(e *Event, f Field) []any {
	attributes := nonEmpty("object", e.Object().String(), "source", e.Source, "application", e.Application)
	cause := f.Cause
	if cause == report.Edit && (e.State.FromScan() || e.Action != "") {
		cause = "" // as in the report, which gives the scan's findings no cause
	}
	switch {
	case e.Type == Closed:
		attributes = append(attributes, "now", cmp.Or(e.Now.Words(), "no longer tracked"))
	case f.Ending == "":
		attributes = append(attributes,
			nonEmpty("state", string(e.State), "action", string(e.Action), "cause", string(cause))...)
	}
	attributes = append(attributes, nonEmpty(
		"path", f.Path, "change", f.Change, "manager", f.Manager, "user", f.User, "impersonator", f.Impersonator)...)
	switch {
	case f.Ending != "":
		seconds := e.Stood().Round(time.Millisecond).Seconds()
		attributes = append(attributes, "ending", string(f.Ending), "seconds", seconds)
	case l.values && e.Type != Attributed:
		before, after := phrase.Cut(cellOf(f.Before), logValue), phrase.Cut(cellOf(f.After), logValue)
		attributes = append(attributes, nonEmpty("before", before, "after", after)...)
	}
	return append(attributes, nonEmpty(
		"acceptedBy", e.AcceptedBy, "why", e.Reason, "until", phrase.Time(e.Until), "revision", e.Revision,
		"cluster", e.Cluster, "type", string(e.Type), "event", e.ID, "opened", e.Opened)...)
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
