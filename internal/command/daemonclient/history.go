package daemonclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/secret"
)

const historyPath = "/api/v1/history"

// ReadHistory visits the events that a query selects, oldest first. It stops at visit's first error.
func ReadHistory(ctx context.Context, address string, q history.Query, visit func(*history.Event) error) error {
	target, err := routeAt(address, historyPath)
	if err != nil {
		return err
	}
	for {
		target.RawQuery = q.Values().Encode()
		var page history.Page
		err := getJSON(ctx, target, "history", &page)
		if err == nil {
			err = checkPage(page, q.Cursor)
		}
		if err != nil {
			return fmt.Errorf("get %s: %w", secret.URL(target.String()), err)
		}
		for _, e := range page.Events {
			if err := visit(e); err != nil {
				return err
			}
		}
		if page.Next == "" {
			return nil
		}
		q.Cursor = page.Next
	}
}

func checkPage(page history.Page, cursor string) error {
	switch {
	case page.Version > history.Version:
		return fmt.Errorf("the daemon's history has version %d, and this driftd reads %d: upgrade it", page.Version, history.Version)
	case page.Version < 1 || page.Events == nil || slices.Contains(page.Events, nil):
		return errors.New("the answer is not a driftd history")
	case page.Next != "" && page.Next <= cursor:
		return errors.New("the same page came again: is a proxy dropping the query?")
	}
	return nil
}
