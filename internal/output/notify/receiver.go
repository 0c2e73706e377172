package notify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/secret"
)

const requestTimeout = 10 * time.Second

// format is how a receiver wants its messages.
type format struct {
	contentType string
	encode      func(message) ([]byte, error)
	// spacing is the least time between two messages.
	spacing time.Duration
}

var formats = map[string]format{
	"slack":   {"application/json", slackPayload, time.Second},
	"webhook": {"application/cloudevents+json; charset=utf-8", cloudEventPayload, 0},
}

// Receiver is somewhere to send messages.
type Receiver struct {
	// Name is "slack" for the first of its kind, then "slack-2". It is fit for a metric's label.
	Name string
	// file holds the URL, which is a secret. It is read for each message, so that it can be replaced.
	file   string
	format format
	client *http.Client
}

// ParseReceivers reads values such as slack=FILE, and checks that each file holds a URL.
func ParseReceivers(values []string) ([]Receiver, error) {
	client := &http.Client{
		Timeout: requestTimeout,
		// CloudEvents forbids following a redirect, which would also turn the POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	var receivers []Receiver
	counts := map[string]int{}
	for _, value := range values {
		kind, file, _ := strings.Cut(value, "=")
		format, known := formats[kind]
		if !known || file == "" || strings.Contains(file, "://") { // the value is not quoted, as it may be the URL
			return nil, errors.New("want slack=FILE or webhook=FILE, where the file holds the URL")
		}
		counts[kind]++
		r := Receiver{Name: kind, file: file, format: format, client: client}
		if counts[kind] > 1 {
			r.Name = fmt.Sprint(kind, "-", counts[kind])
		}
		if _, err := r.address(); err != nil {
			return nil, err
		}
		receivers = append(receivers, r)
	}
	return receivers, nil
}

func (r Receiver) address() (*url.URL, error) {
	content, err := os.ReadFile(r.file)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(strings.TrimSpace(string(content)))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, fmt.Errorf("%s does not hold one http or https URL", r.file)
	}
	return address, nil
}

// Test sends a message that says that it is a test.
func (r Receiver) Test(ctx context.Context, cluster string) error {
	return r.send(ctx, message{cluster: cluster, time: time.Now().UTC(), test: true})
}

// refusal is an answer other than success.
type refusal struct {
	status     int
	code       string
	retryAfter time.Duration
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("it answered %d %s %s", r.status, http.StatusText(r.status), r.code))
}

// isFinal reports whether the message itself is at fault, so that no retry would help.
func (r *refusal) isFinal() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusRequestEntityTooLarge ||
		r.status == http.StatusUnprocessableEntity
}

// errorCode matches Slack's answers, such as channel_is_archived. Any other body might repeat the URL.
var errorCode = regexp.MustCompile(`^[a-z]+(_[a-z]+)+$`)

// send makes one attempt. Its error holds no part of the URL.
func (r Receiver) send(ctx context.Context, m message) error {
	address, err := r.address()
	if err != nil {
		return err
	}
	body, err := r.format.encode(m)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err, address)
	}
	request.Header.Set("Content-Type", r.format.contentType)
	request.Header.Set("User-Agent", "driftd")
	response, err := r.client.Do(request)
	if err != nil {
		return withoutAddress(err, address)
	}
	defer func() { _ = response.Body.Close() }()
	answer, _ := io.ReadAll(io.LimitReader(response.Body, 64)) // the status says enough
	if response.StatusCode/100 == 2 {
		return nil
	}
	return &refusal{response.StatusCode, string(errorCode.Find(answer)), retryAfter(response.Header.Get("Retry-After"))}
}

func withoutAddress(err error, address *url.URL) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	return errors.New(strings.ReplaceAll(err.Error(), address.Hostname(), secret.Hidden))
}

// retryAfter reads a number of seconds, or a date.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}
