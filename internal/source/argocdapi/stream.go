package argocdapi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/pkg/informer"
)

const (
	// maxSilence is four of the keep-alives that Argo CD sends on an event stream.
	maxSilence = time.Minute
	// maxEvent is several times the largest object that etcd stores.
	maxEvent = 16 << 20
)

var errStreamEnded = errors.New("the stream has ended")

// event is a change to an Application. The zero value says only that the stream is alive.
type event struct {
	Type        string           `json:"type"`
	Application *app.Application `json:"application"`
}

// stream passes on each Application, and then each change, until it fails. Its error is a *failure.
func (c *client) stream(ctx context.Context, handle func(event)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("%w within %s", errTimeout, maxSilence)) })
	defer silence.Stop()

	// As server-sent events the stream has keep-alives, so no proxy takes it for idle.
	response, err := c.open(ctx, request{path: []string{"stream", "applications"}, accept: "text/event-stream"})
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	allowedSilence := maxSilence
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, maxEvent)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if bytes.HasPrefix(line, []byte("{")) { // the plain form of the stream, which has no keep-alives
			allowedSilence = math.MaxInt64
		}
		silence.Reset(allowedSilence)
		if len(line) == 0 {
			continue
		}
		e, err := parseEvent(line)
		if err != nil {
			return err
		}
		handle(e)
	}
	if err := lines.Err(); err != nil {
		return unreachable(ctx, err)
	}
	return unreachable(ctx, errStreamEnded)
}

func parseEvent(line []byte) (event, error) {
	if line[0] == ':' {
		return event{}, nil
	}
	var message struct {
		Result event `json:"result"`
		Error  *struct {
			HTTPCode int `json:"http_code"`
		} `json:"error"`
	}
	if err := decode(bytes.TrimPrefix(line, []byte("data:")), &message); err != nil {
		return event{}, err
	}
	if message.Error != nil {
		err := fmt.Errorf("%w with the error %d", errStreamEnded, message.Error.HTTPCode)
		return event{}, &failure{reason: informer.ReasonServerError, err: err}
	}
	return message.Result, checkName(message.Result.Application)
}
