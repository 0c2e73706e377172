package daemon

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// Admission is the part that serves the webhook, and names the user of each write.
type Admission struct {
	// An empty Listen turns the part off.
	Listen, CertDir string
	Peers           []string
	// Deployers is users.deployer in --config.
	Deployers []string
	Metrics   *metrics.Metrics

	users   atomic.Pointer[attribution.Users]
	webhook *admission.Webhook
	engine  *engine.Engine
}

func (a *Admission) hook(options *engine.Options) {
	if a.Listen != "" {
		options.Users = a
	}
}

func (a *Admission) wire(d *daemon) (err error) {
	if a.Listen == "" {
		return nil
	}
	a.engine = d.engine
	a.users.Store(&attribution.Users{Deployers: a.Deployers})
	d.onReload = append(d.onReload, func(_, c config.Config) { a.users.Store(&attribution.Users{Deployers: c.Users.Deployers}) })
	a.webhook, err = admission.New(admission.Options{CertDir: a.CertDir, Peers: a.Peers, Metrics: a.Metrics.InstrumentAdmission(), Log: d.Log})
	if err != nil {
		return fmt.Errorf("set up the admission webhook: %w", err)
	}
	listener, err := listen("--admission-listen", a.Listen)
	if err != nil {
		return err
	}
	d.tasks = append(d.tasks, func(ctx context.Context) error {
		d.Log.Info("serving the admission webhook", "url", "https://"+listener.Addr().String()+"/observe/TOKEN")
		return a.webhook.Serve(ctx, listener)
	})
	d.annotators = append(d.annotators, func(r *report.Report) { r.Errors = append(r.Errors, a.webhook.Errors()...) })
	return nil
}

// UserOf implements engine.Users.
func (a *Admission) UserOf(id object.ID, apiVersion string, before, after *object.Live) attribution.User {
	// The callback outlives the write, so it must not hold on to the objects.
	var resourceVersion string
	user := a.users.Load().Writing
	if after == nil {
		user, resourceVersion = a.users.Load().Deleting, before.ResourceVersion
	} else {
		resourceVersion = after.ResourceVersion
	}
	write := admission.Write{APIVersion: apiVersion, Before: before, After: after}
	return user(a.webhook.Writer(write, func(late admission.Writer) { a.engine.SetUser(id, resourceVersion, user(late.User)) }).User)
}

// scannedWriter is a scan.WriterFunc.
func (a *Admission) scannedWriter(before, after *object.Live, revise func(scan.Writer)) scan.Writer {
	convert := func(w admission.Writer) scan.Writer {
		return scan.Writer{User: a.users.Load().Writing(w.User), Changed: w.Changed}
	}
	return convert(a.webhook.Writer(admission.Write{Before: before, After: after}, func(late admission.Writer) { revise(convert(late)) }))
}
