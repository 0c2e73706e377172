package engine

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
)

// logInterval lets the objects that one failure hides turn unknown together, to be logged as one.
const logInterval = 250 * time.Millisecond

// logErrors logs each error once when it opens and once when it closes, and each note once.
func logErrors(ctx context.Context, log *slog.Logger, changed wake.Signal, current func() *report.Report) {
	open, noted := sets.New[report.Error](), sets.New[string]()
	for wake.Wait(ctx, changed) && backoff.Sleep(ctx, logInterval) {
		r, still := current(), sets.New[report.Error]()
		for _, err := range r.Errors {
			key := err
			if err.Affected > 0 {
				// The same cause, whichever objects it hides.
				key = report.Error{Reason: err.Reason, Message: err.Message}
			}
			still.Insert(key)
			if !open.Has(key) {
				log.LogAttrs(ctx, slog.LevelError, err.Message, attributes(err)...)
			}
		}
		for err := range open.Difference(still) {
			log.LogAttrs(ctx, slog.LevelInfo, "error cleared",
				append(attributes(err), slog.String("was", err.Message))...)
		}
		open = still
		for _, note := range r.Notes {
			if !noted.Has(note) {
				noted.Insert(note)
				log.Warn(note)
			}
		}
	}
}

func attributes(err report.Error) []slog.Attr {
	all := []slog.Attr{slog.String("reason", err.Reason)}
	if err.Source != "" {
		all = append(all, slog.String("source", err.Source))
	}
	if err.Application != "" {
		all = append(all, slog.String("application", err.Application))
	}
	if err.Object != "" {
		all = append(all, slog.String("object", err.Object))
	}
	if err.Affected > 1 {
		all = append(all, slog.Int("affected", err.Affected))
	}
	return all
}
