// Package daemonclient fetches the report of a running daemon, by URL or through the API server.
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
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	target, err := url.Parse(address)
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" {
		return nil, errors.New("want the URL of a status page, such as http://localhost:8081")
	}
	if !strings.HasSuffix(target.Path, reportPath) {
		target = target.JoinPath(reportPath)
	}
	r, err := get(ctx, target)
	if err != nil {
		return nil, fmt.Errorf("get %s: %w", secret.URL(target.String()), err)
	}
	return r, nil
}

func get(ctx context.Context, target *url.URL) (*report.Report, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotFound:
		return nil, errors.New("not found: the report is on the daemon's --status-listen, not on its --listen")
	default:
		start, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // the status says enough
		return nil, fmt.Errorf("%s: %s", response.Status, strings.TrimSpace(string(start)))
	}
	r := new(report.Report)
	switch err := json.NewDecoder(io.LimitReader(response.Body, maxReport)).Decode(r); {
	case err != nil:
		return nil, fmt.Errorf("the answer is not a driftd report: %w", err)
	case r.Version > report.Version:
		return nil, fmt.Errorf("the daemon's report has version %d, and this driftd reads %d: upgrade it", r.Version, report.Version)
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
