package daemon

import (
	"log/slog"
	"time"

	"github.com/driftd/driftd/internal/cluster/kubeconfig"
	"github.com/driftd/driftd/internal/detect/admission"
	"github.com/driftd/driftd/internal/detect/audit"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/scan"
	"github.com/driftd/driftd/internal/output/hint"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/output/notify"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/write/repair"
)

// Options says what to run. An empty address, name or list turns its feature off.
type Options struct {
	Cluster *kubeconfig.Cluster
	// OwnNamespace is driftd's own. It defaults to its pod's, or else to the cluster's default.
	OwnNamespace string
	Source       source.Source
	Engine       engine.Options
	// Scan is nil for no scan. Of Scan, History, Repair, Admission and Notify, give only what a flag sets.
	Scan      *scan.Options
	History   history.Options
	Repair    repair.Options
	Admission admission.Options
	Notify    notify.Options
	AuditLogs audit.Logs
	Reloading *Reloading
	// Events has a Kubernetes Event written for detected drift, as there always is for a repair.
	Events bool

	// StateConfigMap and Lease are in driftd's own namespace.
	StateConfigMap, Lease string
	LeaseDuration         time.Duration

	Listen, StatusListen, AdmissionListen string
	Pprof                                 bool
	// Commands answer a finding, on the page and in notifications. Run fills in CanUndo.
	Commands hint.Commands
	// Annotate is the last to add to a report, once that is complete.
	Annotate func(*report.Report)

	Metrics *metrics.Metrics
	Log     *slog.Logger
	// LogValues puts the values of each field in the log.
	LogValues bool
}
