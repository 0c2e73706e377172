package daemon

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/pkg/object"
)

// wireAdmission serves the webhook.
func (d *daemon) wireAdmission() (err error) {
	if d.AdmissionListen == "" {
		return nil
	}
	d.Admission.Metrics, d.Admission.Log = d.Metrics.InstrumentAdmission(), d.Log
	d.webhook, err = admission.New(d.Admission)
	if err != nil {
		return fmt.Errorf("set up the admission webhook: %w", err)
	}
	listener, err := listen("--admission-listen", d.AdmissionListen)
	if err != nil {
		return err
	}
	d.tasks = append(d.tasks, func(ctx context.Context) error {
		d.Log.Info("serving the admission webhook", "url", "https://"+listener.Addr().String()+"/observe/TOKEN")
		return d.webhook.Serve(ctx, listener)
	})
	d.reportErrors(d.webhook.Errors)
	return nil
}

func (d *daemon) namesUsers() bool { return d.AdmissionListen != "" || len(d.AuditLogs.Paths) > 0 }

// userClasses tells deployers from people, by the configuration in force.
func (d *daemon) userClasses() attribution.Users {
	return attribution.Users{Deployers: d.Reloading.Config.Load().Users.Deployers}
}

// UserOf implements engine.Users, from the webhook and the audit log. The log answers
// later, and corrects the webhook: unlike a review, it says that a write succeeded.
func (d *daemon) UserOf(id object.ID, apiVersion string, before, after *object.Live) attribution.User {
	// The callbacks outlive the write, so they must not hold on to the objects.
	resourceVersion, class := cmp.Or(after, before).ResourceVersion, d.userClasses().Writing
	if after == nil || after.Terminating && (before == nil || !before.Terminating) {
		class = d.userClasses().Deleting
	}
	if d.audit != nil {
		d.audit.Watched(id, before, after, func(late audit.User) {
			d.engine.SetUser(id, resourceVersion, late.As(class))
		})
	}
	if d.webhook == nil {
		return attribution.User{}
	}
	write := admission.Write{APIVersion: apiVersion, Before: before, After: after}
	revise := func(late admission.Writer) { d.engine.SetUser(id, resourceVersion, class(late.User)) }
	return class(d.webhook.Writer(write, revise).User)
}

// scannedWriter is a scan.WriterFunc.
func (d *daemon) scannedWriter(id object.ID, before, after *object.Live, revise func(scan.Writer)) scan.Writer {
	class := d.userClasses().Writing
	if d.audit != nil {
		unknown := func(fieldpath.Path) (changed, known bool) { return false, false }
		d.audit.Watched(id, before, after, func(late audit.User) {
			revise(scan.Writer{User: late.As(class), Changed: unknown})
		})
	}
	if d.webhook == nil {
		return scan.Writer{}
	}
	convert := func(w admission.Writer) scan.Writer { return scan.Writer{User: class(w.User), Changed: w.Changed} }
	write := admission.Write{Before: before, After: after}
	return convert(d.webhook.Writer(write, func(late admission.Writer) { revise(convert(late)) }))
}
