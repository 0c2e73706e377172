package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

const (
	reasonUnreadable = "AuditLogUnreadable" // a file of --audit-log cannot be read, or its pipe has ended

	pollInterval = 250 * time.Millisecond
	sweepEvery   = 10 * time.Second
	// maxKept bounds the requests and writes of all objects together. Past it, nobody is named for a while.
	maxKept = 100_000
)

// Follower reads logs as they grow, and names the users of the writes that driftd sees. It is safe for concurrent use.
type Follower struct {
	logs Logs
	log  *slog.Logger

	// failures has an entry for each path.
	failures map[string]*report.Failure

	mu      sync.Mutex
	objects map[target]*recent
	// changed has the objects with a new request or write.
	changed map[target]bool
	kept    int
	// overflowed is when something last had no room.
	overflowed time.Time
	remarks    map[string]string
}

// NewFollower returns a Follower that reads nothing until Run.
func NewFollower(logs Logs, log *slog.Logger) *Follower {
	f := &Follower{
		logs: logs, log: log, objects: map[target]*recent{}, changed: map[target]bool{},
		failures: map[string]*report.Failure{}, remarks: map[string]string{},
	}
	for _, path := range logs.Paths {
		f.failures[path] = &report.Failure{}
	}
	return f
}

// Watched takes a write that was seen on its own. Before is nil for a creation, and after for a deletion. It does
// not block. Revise is called from another goroutine once a user is known, and again if a second one turns out to fit.
func (f *Follower) Watched(id object.ID, before, after *object.Live, revise func(User)) {
	w, ok := summarize(before, after)
	if !ok {
		return
	}
	w.revise = revise
	t := f.logs.Resources.target(id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.reserve() {
		f.recentOf(t).addWrite(w)
		f.changed[t] = true
	}
}

// reserve counts one more request or write, and reports whether there is room for it. It is called with mu held.
func (f *Follower) reserve() bool {
	if f.kept >= maxKept {
		f.overflowed = time.Now()
		return false
	}
	f.kept++
	return true
}

func (f *Follower) recentOf(t target) *recent {
	if f.objects[t] == nil {
		f.objects[t] = &recent{}
	}
	return f.objects[t]
}

func (f *Follower) add(r request) {
	if time.Since(r.end) > logLag || r.target.resource == "events" || r.target.resource == "leases" {
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	// A log that is read from its beginning has much that no write will come for.
	isStale := time.Since(r.end) > 2*watchLag && f.objects[r.target] == nil && r.target.name != ""
	if !isStale && f.reserve() {
		f.recentOf(r.target).add(r)
		f.changed[r.target] = true
	}
}

// Run works until ctx ends.
func (f *Follower) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for _, path := range f.logs.Paths {
		running.Go(func() { f.follow(ctx, path) })
	}
	for swept := time.Now(); backoff.Sleep(ctx, pollInterval); {
		for _, deliver := range f.decide() {
			deliver()
		}
		if time.Since(swept) > sweepEvery {
			swept = time.Now()
			f.sweep(swept)
		}
	}
}

// decide returns the calls that tell of each new answer. They are made with no lock held.
func (f *Follower) decide() (deliveries []func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	changed := f.changed
	f.changed = map[target]bool{}
	for t := range changed {
		o := f.objects[t]
		if o == nil {
			continue
		}
		var collection []*request
		if c := f.objects[t.collection()]; c != nil {
			collection = c.all
		}
		for i, user := range o.users(collection) {
			w := o.writes[i]
			switch {
			case time.Since(w.seen) < settling:
				f.changed[t] = true
			case user != w.told && (user == User{} || f.overflowed.Before(w.earliest())):
				revise := w.revise
				w.told, deliveries = user, append(deliveries, func() { revise(user) })
			}
		}
	}
	return deliveries
}

func (f *Follower) sweep(now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.kept = 0
	for t, o := range f.objects {
		left := o.forget(now)
		f.kept += left
		if left == 0 {
			delete(f.objects, t)
		}
	}
}

// follow reads one log. A pipe is read once, and a file again each time that it is replaced or emptied.
func (f *Follower) follow(ctx context.Context, path string) {
	for failures := 0; ctx.Err() == nil; {
		in := &reader{visit: f.add, onUnreadable: func(t tally) { f.noteUnreadable(path, t) }}
		if IsPipe(path) {
			err := readOnce(ctx, path, f.logs.Stdin, in)
			if ctx.Err() == nil {
				f.noteError(path, errors.Join(err, errors.New("it has ended")))
			}
			return
		}
		file, err := os.Open(path)
		if err == nil {
			f.noteError(path, nil)
			err = in.read(&tail{ctx: ctx, path: path, file: file})
			_ = file.Close() // it was only read
		}
		if err != nil && ctx.Err() == nil {
			f.noteError(path, err)
			failures++
			backoff.Sleep(ctx, backoff.Delay(pollInterval, 10*time.Second, failures))
		}
	}
}

// IsPipe reports whether a log can be read only once.
func IsPipe(path string) bool {
	info, err := os.Stat(path)
	return path == Stdin || err == nil && !info.Mode().IsRegular()
}

func (f *Follower) noteError(path string, err error) {
	if err != nil {
		err = fmt.Errorf("read the audit log %s: %w", path, err)
	}
	f.failures[path].Set(f.log, reasonUnreadable, err)
}

func (f *Follower) noteUnreadable(path string, t tally) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.remarks[path] == "" {
		f.log.Warn(t.remark(path))
	}
	f.remarks[path] = t.remark(path)
}

// Annotate adds to a report what is wrong with the logs.
func (f *Follower) Annotate(r *report.Report) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, path := range slices.Sorted(maps.Keys(f.failures)) {
		r.Errors = append(r.Errors, f.failures[path].Errors()...)
	}
	r.Notes = append(r.Notes, slices.Sorted(maps.Values(f.remarks))...)
}
