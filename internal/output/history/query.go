package history

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
)

const (
	defaultLimit = 500
	maxLimit     = 5000
)

// Query selects events. Its zero value selects all, oldest first. A gap passes every filter, if it overlaps the times.
type Query struct {
	// Since is included, and Until is not.
	Since, Until time.Time
	Namespace    string
	// Kind is spelled as for kubectl.
	Kind, Name string
	// User may have written, impersonated or accepted.
	User  string
	Cause report.Cause

	// Cursor is the Next of the page before.
	Cursor      string
	Limit       int
	NewestFirst bool
	// Match, if set, must hold too, and also for a gap. It is not part of the URL.
	Match func(*Event) bool
}

// Page is some of the events that a query selects. It may be short, or even empty, although more follow.
type Page struct {
	Version int      `json:"version"`
	Events  []*Event `json:"events"`
	// Next is the cursor for the next page, or empty after the last.
	Next string `json:"next,omitempty"`
	// Errors says why events may be missing that no gap stands for.
	Errors []report.Error `json:"errors,omitempty"`
}

// Values returns the query as the parameters of /api/v1/history.
func (q Query) Values() url.Values {
	values := url.Values{}
	for key, value := range map[string]string{
		"namespace": q.Namespace, "kind": q.Kind, "name": q.Name,
		"user": q.User, "cause": string(q.Cause), "cursor": q.Cursor,
	} {
		if value != "" {
			values.Set(key, value)
		}
	}
	for key, t := range map[string]time.Time{"since": q.Since, "until": q.Until} {
		if !t.IsZero() {
			values.Set(key, string(timeText(t)))
		}
	}
	if q.Limit > 0 {
		values.Set("limit", strconv.Itoa(q.Limit))
	}
	return values
}

// ParseQuery reads the parameters of /api/v1/history. Its error begins with the name of the one at fault.
func ParseQuery(values url.Values, now time.Time) (q Query, err error) {
	q = Query{
		Namespace: values.Get("namespace"), Kind: values.Get("kind"), Name: values.Get("name"),
		User: values.Get("user"), Cause: report.Cause(values.Get("cause")), Cursor: values.Get("cursor"),
	}
	q.Since, err = ParseTime(values.Get("since"), now)
	if err != nil {
		return q, fmt.Errorf("since %w", err)
	}
	q.Until, err = ParseTime(values.Get("until"), now)
	if err != nil {
		return q, fmt.Errorf("until %w", err)
	}
	if !q.Until.IsZero() && !q.Since.Before(q.Until) {
		return q, errors.New("since must be earlier than until")
	}
	if !slices.Contains([]report.Cause{"", report.Edit, report.Release, report.Unclear}, q.Cause) {
		return q, fmt.Errorf("cause %q: want edit, release or unclear", q.Cause)
	}
	if limit := values.Get("limit"); limit != "" {
		q.Limit, err = strconv.Atoi(limit)
		if err != nil || q.Limit < 1 || q.Limit > maxLimit {
			return q, fmt.Errorf("limit %q: want 1 to %d", limit, maxLimit)
		}
	}
	return q, nil
}

// ParseTime reads an age such as 90m or 30d, a date, or a time. One with no zone is in UTC. No text is the zero time.
func ParseTime(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if age, err := ParseAge(text); err == nil {
		return now.Add(-age), nil
	}
	layouts := []string{
		time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04", time.DateOnly,
	}
	for _, layout := range layouts {
		if t, err := time.Parse(layout, strings.TrimSuffix(text, " UTC")); err == nil { // as history prints it
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf(
		"%q: want an age such as 1h or 30d, a date such as 2026-01-05, or a time such as 2026-01-05T09:30:00Z", text)
}

// ParseAge reads a duration that is not negative, or a number of days such as 30d.
func ParseAge(text string) (time.Duration, error) {
	if number, isDays := strings.CutSuffix(text, "d"); isDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	age, err := time.ParseDuration(text)
	if err != nil || age < 0 {
		return 0, fmt.Errorf("%q: want a duration such as 12h or 30d", text)
	}
	return age, nil
}

// matches applies every filter but the times.
func (q Query) matches(e *Event) bool {
	switch {
	case q.Match != nil && !q.Match(e):
		return false
	case e.Type == Gap:
		return true
	}
	isByUser := func(a report.Author) bool { return isBy(a, q.User) }
	return (q.Namespace == "" || q.Namespace == e.Namespace) && (q.Name == "" || q.Name == e.Name) &&
		(q.Kind == "" || selection.NamesKind(q.Kind, e.Object().GroupKind())) &&
		(q.Cause == "" || q.Cause == e.Cause) &&
		(q.User == "" || q.User == e.AcceptedBy || slices.ContainsFunc(e.Authors(), isByUser))
}

func isBy(a report.Author, user string) bool { return a.User == user || a.Impersonator == user }
