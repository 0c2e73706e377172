package daemon

import (
	"context"
	"fmt"

	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/report"
)

// Admission is the part that serves the webhook.
type Admission struct {
	// An empty Listen turns the part off.
	Listen, CertDir string
	Peers           []string
	Metrics         *metrics.Metrics

	webhook *admission.Webhook
}

func (a *Admission) wire(d *daemon) (err error) {
	if a.Listen == "" {
		return nil
	}
	a.webhook, err = admission.New(admission.Options{
		CertDir: a.CertDir, Peers: a.Peers, Metrics: a.Metrics.InstrumentAdmission(), Log: d.Log,
	})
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
