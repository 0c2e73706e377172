package daemon

import (
	"context"
	"slices"
	"sync"

	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/object"
)

// auditLog follows the API server's audit log, and looks in it for the users of what was found at the start.
type auditLog struct {
	*audit.Follower

	mu sync.Mutex
	// past collects the findings at the start, until nameFound takes it. named then has those that got a user.
	past  *audit.Past
	named map[object.ID]namedVersion
}

type namedVersion struct {
	object *report.Object
	live   *object.Live
}

func (d *daemon) wireAuditLog() error {
	if len(d.AuditLogs.Paths) == 0 {
		return nil
	}
	d.audit = &auditLog{Follower: audit.NewFollower(d.AuditLogs, d.Log), past: &audit.Past{}}
	d.onChange = append(d.onChange, d.audit.observe)
	d.annotators = append(d.annotators, d.audit.Annotate)
	d.tasks = append(d.tasks, untilStopped(d.audit.Run), untilStopped(d.nameFound))
	return nil
}

func (a *auditLog) observe(c report.Change) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.past != nil {
		a.past.Observe(c)
	}
}

// nameFound looks in the files for the users of the findings that were there at the start, as check does.
func (d *daemon) nameFound(ctx context.Context) {
	if !wake.Wait(ctx, d.ready) {
		return
	}
	a := d.audit
	a.mu.Lock()
	past := a.past
	a.past = nil
	a.mu.Unlock()
	r, files := d.report(), d.AuditLogs
	files.Paths = slices.DeleteFunc(slices.Clone(files.Paths), audit.IsPipe)
	unnamed := slices.Clone(r.Objects)
	if past.Name(ctx, files, d.userClasses(), r) != nil {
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
	d.reevaluate()
}

// takeNamed returns an object's verdict with its users, once, if the object is still as nameFound saw it.
func (a *auditLog) takeNamed(id object.ID, live *object.Live) *report.Object {
	a.mu.Lock()
	defer a.mu.Unlock()
	named, found := a.named[id]
	delete(a.named, id)
	if !found || !named.live.SameContent(live) {
		return nil
	}
	return named.object
}
