package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"
)

// running is `driftd run`, followed through its log.
type running struct {
	cmd *exec.Cmd
	// url serves its metrics, and statusURL its page.
	url, statusURL string
	startUp        time.Duration
	drifted        arrivals
	logged         chan struct{}
}

// arrivals notes when each name was first heard of.
type arrivals struct{ sync.Map }

func (a *arrivals) note(name string) { a.LoadOrStore(name, time.Now()) }

func (a *arrivals) await(ctx context.Context, name string) (time.Time, error) {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline) && ctx.Err() == nil; time.Sleep(time.Millisecond) {
		if at, ok := a.Load(name); ok {
			return at.(time.Time), nil
		}
	}
	return time.Time{}, fmt.Errorf("no news of %s", name)
}

// start returns once the daemon is ready, with this many objects in sync.
func (b *bench) start(ctx context.Context, manifests string, inSync int, flags ...string) (*running, error) {
	d := &running{
		cmd:    b.command(ctx, b.driftd, "run", manifests, "--log-format=json", "--listen=127.0.0.1:0", "--status-listen=127.0.0.1:0"),
		logged: make(chan struct{}),
	}
	d.cmd.Args = append(d.cmd.Args, flags...)
	stderr, err := d.cmd.StderrPipe()
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if err := d.cmd.Start(); err != nil {
		return nil, err
	}
	ready := make(chan int, 1)
	go d.follow(stderr, ready)
	select {
	case got := <-ready:
		if d.startUp = time.Since(start); got == inSync {
			return d, nil
		}
		d.stop()
		return nil, fmt.Errorf("%d objects are in sync, not %d", got, inSync)
	case <-d.logged:
		return nil, fmt.Errorf("driftd ended before it was ready: %w", d.cmd.Wait())
	}
}

func (d *running) follow(log io.Reader, ready chan<- int) {
	defer close(d.logged)
	for lines := bufio.NewScanner(log); lines.Scan(); {
		var line struct {
			Msg, Object, URL string
			InSync           int `json:"in_sync"`
		}
		if json.Unmarshal(lines.Bytes(), &line) != nil {
			continue
		}
		switch {
		case line.Msg == "ready":
			ready <- line.InSync
		case line.Msg == "serving metrics and probes":
			d.url = line.URL
		case line.Msg == "serving the status page":
			d.statusURL = line.URL
		case strings.HasPrefix(line.Object, "ConfigMap "):
			d.drifted.note(line.Object[strings.IndexByte(line.Object, '/')+1:])
		}
	}
}

func (d *running) pid() int { return d.cmd.Process.Pid }

func (d *running) stop() {
	_ = d.cmd.Process.Signal(syscall.SIGTERM)
	<-d.logged
	_ = d.cmd.Wait()
}

func (d *running) scrape(ctx context.Context) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.url+"/metrics", nil)
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
