package daemon

import (
	"cmp"
	"sync/atomic"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/pkg/object"
)

// Users is the part that names the user of each write, from the webhook and the audit log.
// The log answers later, and corrects the webhook: unlike a review, it says that a write succeeded.
type Users struct {
	Admission *Admission
	AuditLog  *AuditLog
	// Deployers is users.deployer in --config.
	Deployers []string

	classes atomic.Pointer[attribution.Users]
	engine  *engine.Engine
}

func (u *Users) enabled() bool { return u.Admission.Listen != "" || len(u.AuditLog.Logs.Paths) > 0 }

func (u *Users) hook(options *engine.Options) {
	if u.enabled() {
		options.Users = u
	}
}

func (u *Users) wire(d *daemon) error {
	u.engine = d.engine
	u.classes.Store(&attribution.Users{Deployers: u.Deployers})
	d.onReload = append(d.onReload, func(_, c config.Config) { u.classes.Store(&attribution.Users{Deployers: c.Users.Deployers}) })
	return nil
}

// UserOf implements engine.Users.
func (u *Users) UserOf(id object.ID, apiVersion string, before, after *object.Live) attribution.User {
	// The callbacks outlive the write, so they must not hold on to the objects.
	resourceVersion, class := cmp.Or(after, before).ResourceVersion, u.classes.Load().Writing
	if after == nil || after.Terminating && (before == nil || !before.Terminating) {
		class = u.classes.Load().Deleting
	}
	if follower := u.AuditLog.follower; follower != nil {
		follower.Watched(id, before, after, func(late audit.User) { u.engine.SetUser(id, resourceVersion, late.As(class)) })
	}
	if u.Admission.webhook == nil {
		return attribution.User{}
	}
	write := admission.Write{APIVersion: apiVersion, Before: before, After: after}
	revise := func(late admission.Writer) { u.engine.SetUser(id, resourceVersion, class(late.User)) }
	return class(u.Admission.webhook.Writer(write, revise).User)
}

// scannedWriter is a scan.WriterFunc.
func (u *Users) scannedWriter(id object.ID, before, after *object.Live, revise func(scan.Writer)) scan.Writer {
	class := u.classes.Load().Writing
	if follower := u.AuditLog.follower; follower != nil {
		unknown := func(fieldpath.Path) (changed, known bool) { return false, false }
		follower.Watched(id, before, after, func(late audit.User) { revise(scan.Writer{User: late.As(class), Changed: unknown}) })
	}
	if u.Admission.webhook == nil {
		return scan.Writer{}
	}
	convert := func(w admission.Writer) scan.Writer { return scan.Writer{User: class(w.User), Changed: w.Changed} }
	write := admission.Write{Before: before, After: after}
	return convert(u.Admission.webhook.Writer(write, func(late admission.Writer) { revise(convert(late)) }))
}
