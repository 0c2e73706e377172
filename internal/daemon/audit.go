package daemon

import (
	"context"
	"slices"
	"sync"

	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// AuditLog is the part that reads the API server's audit log. It must come after State.
type AuditLog struct {
	// No paths turn the part off. Resources is filled in.
	Logs  audit.Logs
	Users *Users
	Scan  *Scan

	follower *audit.Follower

	mu sync.Mutex
	// past is nil once it has been asked about the findings at the start. named then has its answers.
	past  *audit.Past
	named map[object.ID]namedVersion
}

type namedVersion struct {
	object *report.Object
	live   *object.Live
}

func (a *AuditLog) hook(options *engine.Options) {
	if len(a.Logs.Paths) == 0 {
		return
	}
	stored := options.Previous
	options.Previous = func(id object.ID, live *object.Live) *report.Object {
		if o := a.takeNamed(id, live); o != nil || stored == nil {
			return o
		}
		return stored(id, live)
	}
}

func (a *AuditLog) wire(d *daemon) error {
	if len(a.Logs.Paths) == 0 {
		return nil
	}
	a.Logs.Resources = d.Engine.Discovery.Plural
	a.follower, a.past = audit.NewFollower(a.Logs, d.Log), &audit.Past{}
	d.onChange = append(d.onChange, a.observe)
	d.annotators = append(d.annotators, a.follower.Annotate)
	d.tasks = append(d.tasks, untilStopped(a.follower.Run), untilStopped(func(ctx context.Context) { a.nameFound(ctx, d) }))
	return nil
}

func (a *AuditLog) observe(c report.Change) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.past != nil {
		a.past.Observe(c)
	}
}

// nameFound looks in the files for the users of the findings that were there at the start, as check does.
func (a *AuditLog) nameFound(ctx context.Context, d *daemon) {
	if !d.awaitReady(ctx) {
		return
	}
	a.mu.Lock()
	past := a.past
	a.past = nil
	a.mu.Unlock()
	r, files := d.report(), a.Logs
	files.Paths = slices.DeleteFunc(slices.Clone(files.Paths), audit.IsPipe)
	unnamed := slices.Clone(r.Objects)
	if past.Name(ctx, files, *a.Users.classes.Load(), r) != nil {
		return // the follower reports what is wrong with a file
	}
	named := map[object.ID]namedVersion{}
	for i, o := range r.Objects {
		if o != unnamed[i] {
			named[o.ID()] = namedVersion{o, past.Live(o.ID())}
		}
	}
	if len(named) == 0 {
		return
	}
	a.mu.Lock()
	a.named = named
	a.mu.Unlock()
	d.engine.Reevaluate()
	a.Scan.reevaluate()
}

// takeNamed answers once, and only for the version of the object that the log was asked about.
func (a *AuditLog) takeNamed(id object.ID, live *object.Live) *report.Object {
	a.mu.Lock()
	defer a.mu.Unlock()
	named, found := a.named[id]
	delete(a.named, id)
	if !found || !named.live.SameContent(live) {
		return nil
	}
	return named.object
}
