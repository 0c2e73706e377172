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
	r := new(report.Report)
	err = getJSON(ctx, target, "report", r)
	if err == nil {
		err = checkDocument("report", r.Version, report.Version, r.Objects)
	}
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
	// The document is indented, also inside values, which the text output shows as they are.
	var body json.RawMessage
	var compact bytes.Buffer
	err = json.NewDecoder(io.LimitReader(response.Body, maxReport)).Decode(&body)
	if err == nil {
		_ = json.Compact(&compact, body) // Decode has found it valid
		err = json.Unmarshal(compact.Bytes(), document)
	}
	if err != nil {
		return fmt.Errorf("the answer is not a driftd %s: %w", what, err)
	}
	return nil
}

// checkDocument refuses a newer format, and JSON that only happens to decode.
func checkDocument[Entry any](what string, version, supported int, entries []*Entry) error {
	switch {
	case version > supported:
		return fmt.Errorf("the daemon's %s has version %d, and this driftd reads %d: upgrade it",
			what, version, supported)
	case version < 1 || entries == nil || slices.Contains(entries, nil):
		return errors.New("the answer is not a driftd " + what)
	}
	return nil
}
