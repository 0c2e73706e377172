package daemonclient

import (
	"context"
	"errors"
	"fmt"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
)

const historyPath = "/api/v1/history"

// ReadHistory visits the events that a query selects, oldest first. It stops at visit's first error.
// It returns the daemon's reasons why events may be missing.
func ReadHistory(
	ctx context.Context, address string, q history.Query, visit func(*history.Event) error,
) ([]report.Error, error) {
	target, err := routeAt(address, historyPath)
	if err != nil {
		return nil, err
	}
	for {
		target.RawQuery = q.Values().Encode()
		var page history.Page
		err := getJSON(ctx, target, "history", &page)
		if err == nil {
			err = checkPage(page, q.Cursor)
		}
		if err != nil {
			return nil, fmt.Errorf("get %s: %w", secret.URL(target.String()), err)
		}
		for _, e := range page.Events {
			if err := visit(e); err != nil {
				return nil, err
			}
		}
		if page.Next == "" {
			return page.Errors, nil
		}
		q.Cursor = page.Next
	}
}

func checkPage(page history.Page, cursor string) error {
	if page.Next != "" && page.Next <= cursor {
		return errors.New("the same page came again: is a proxy dropping the query?")
	}
	return checkDocument("history", page.Version, history.Version, page.Events)
}
