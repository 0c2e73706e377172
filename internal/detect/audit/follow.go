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

	mu sync.Mutex
	// arrived has the writes that have yet to be given to their objects.
	arrived []*write
	objects map[target]*recent
	// changed has the objects with a new request or write.
	changed map[target]bool
	kept    int
	// overflowed is when something last had no room.
	overflowed time.Time
	errors     map[string]string
	remarks    map[string]string
}

// NewFollower returns a Follower that reads nothing until Run.
func NewFollower(logs Logs, log *slog.Logger) *Follower {
	return &Follower{
		logs: logs, log: log, objects: map[target]*recent{}, changed: map[target]bool{},
		errors: map[string]string{}, remarks: map[string]string{},
	}
}

// Watched takes a write that was seen on its own. Before is nil for a creation, and after for a deletion. It does
// not block. Revise is called from another goroutine once a user is known, and again if a second one turns out to fit.
func (f *Follower) Watched(id object.ID, before, after *object.Live, revise func(User)) {
	w, ok := summarize(id, before, after)
	if !ok {
		return
	}
	w.revise = revise
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.hasRoom() {
		f.arrived = append(f.arrived, w)
	}
}

// hasRoom is called with mu held, and counts one more thing that is kept.
func (f *Follower) hasRoom() bool {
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
	if !isStale && f.hasRoom() {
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
		f.place()
		for _, deliver := range f.decide() {
			deliver()
		}
		if time.Since(swept) > sweepEvery {
			swept = time.Now()
			f.sweep(swept)
		}
	}
}

// place gives each write that has arrived to its object.
func (f *Follower) place() {
	f.mu.Lock()
	arrived := f.arrived
	f.arrived = nil
	f.mu.Unlock()
	for _, w := range arrived {
		t := f.logs.Resources.target(w.id)
		f.mu.Lock()
		o := f.recentOf(t)
		i := slices.IndexFunc(o.writes, func(old *write) bool {
			return old.resourceVersion == w.resourceVersion && old.operation == w.operation
		})
		if i >= 0 { // several callers may ask about one write
			first, second := o.writes[i].revise, w.revise
			o.writes[i].revise, o.writes[i].told = func(u User) { first(u); second(u) }, User{}
		} else {
			o.writes = append(o.writes[max(0, len(o.writes)-maxRequests):], w)
		}
		f.changed[t] = true
		f.mu.Unlock()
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
	f.kept = len(f.arrived)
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
	f.mu.Lock()
	defer f.mu.Unlock()
	before, failed := f.errors[path]
	delete(f.errors, path)
	switch {
	case err != nil:
		f.errors[path] = fmt.Sprintf("read the audit log %s: %v", path, err)
		if !failed {
			f.log.Error(f.errors[path], "reason", reasonUnreadable)
		}
	case failed:
		f.log.Info("error cleared", "reason", reasonUnreadable, "was", before)
	}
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
	for _, message := range slices.Sorted(maps.Values(f.errors)) {
		r.Errors = append(r.Errors, report.Error{Reason: reasonUnreadable, Message: message})
	}
	r.Notes = append(r.Notes, slices.Sorted(maps.Values(f.remarks))...)
}
