// Package daemonclient fetches the report and the history of a running daemon, by URL or through the API server.
package daemonclient

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
)

const (
	reportPath = "/api/v1/report"
	// maxReport is far more than the report of a hundred thousand objects.
	maxReport = 1 << 30
)

// Fetch reads the report at the address of a status page, or of the report itself. The scheme may be left out.
func Fetch(ctx context.Context, address string) (*report.Report, error) {
	target, err := routeAt(address, reportPath)
	if err != nil {
		return nil, err
	}
	r, err := get(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", secret.URL(target.String()), err)
	}
	return r, nil
}

// routeAt returns the URL of a route, given that of the status page or of the route itself.
func routeAt(address, route string) (*url.URL, error) {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("want the URL of a status page, such as http://localhost:8081")
	}
	if !strings.HasSuffix(target.Path, route) {
		target = target.JoinPath(route)
	}
	return target, nil
}

// getJSON reads a document, which errors call what.
func getJSON(ctx context.Context, target *url.URL, what string, document any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err
	} else if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return fmt.Errorf("not found: the %s is on the daemon's --status-listen, not on its --listen", what)
	default:
		start, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status says enough
		return fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(start)))
	}
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReport)).Decode(document); err != nil {
		return fmt.Errorf("the answer is not a driftd %s: %w", what, err)
	}
	return nil
}

func get(ctx context.Context, target *url.URL) (*report.Report, error) {
	r := new(report.Report)
	switch err := getJSON(ctx, target, "report", r); {
	case err != nil:
		return nil, err
	case r.Version > report.Version:
		return nil, fmt.Errorf("the daemon's report has version %d, and this driftd reads %d: upgrade it",
			r.Version, report.Version)
	case r.Version < 1 || r.Objects == nil || slices.Contains(r.Objects, nil):
		return nil, errors.New("the answer is not a driftd report")
	}
	return r, compactValues(r)
}

// compactValues undoes the document's indentation inside values, which the text output shows as they are.
func compactValues(r *report.Report) error {
	for _, o := range r.Objects {
		for i := range o.Fields {
			for _, value := range []*json.RawMessage{&o.Fields[i].Desired, &o.Fields[i].Live} {
				var compact bytes.Buffer
				if *value == nil {
					continue
				}
				if err := json.Compact(&compact, *value); err != nil {
					return err
				}
				*value = compact.Bytes()
			}
		}
	}
	return nil
}
