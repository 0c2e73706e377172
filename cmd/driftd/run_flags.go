package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/daemon"
	"github.com/driftd/driftd/internal/daemon/leader"
	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/output/metrics"
	"github.com/driftd/driftd/internal/output/notify"
	"github.com/driftd/driftd/internal/write/repair"
	"github.com/driftd/driftd/pkg/informer"
)

const defaultLease = "driftd"

// runFlags has the daemon's options, and the flags that validate turns into more of them.
type runFlags struct {
	daemon.Options
	timing          informer.Timing
	metrics         metrics.Options
	leaderElect     bool
	maxAge, maxSize string
	receivers       []string
	auditLogs       auditLogs
}

func (f *runFlags) registerWatching(flags *pflag.FlagSet) {
	registerEngineFlags(flags, &f.Engine)
	flags.StringSliceVar(&f.Engine.Labels, "metric-labels", nil,
		"copy these `labels` of an object to its metrics, as label_NAME")
	flags.DurationVar(&f.timing.Renewal, "watch-renewal", informer.DefaultRenewal,
		"renew each watch this often, which is also how a hung one is noticed")
	flags.DurationVar(&f.timing.Grace, "watch-grace", informer.DefaultGrace,
		"how long a watch may be down before its objects turn unknown")
	flags.StringVar(&f.OwnNamespace, ownNamespaceFlag, "",
		"`namespace` that holds the Lease, the state, "+
			"and the pauses for --all and for cluster-scoped objects (default: the pod's, or else --namespace)")
	flags.StringVar(&f.AdmissionListen, "admission-listen", "",
		"`address` for the admission webhook, which learns the user behind each write (default: off)")
	flags.StringVar(&f.Admission.CertDir, "admission-cert-dir", "",
		"`folder` with the webhook's tls.crt, tls.key and token, which are reloaded")
	flags.StringArrayVar(&f.Admission.Peers, "admission-peers", nil,
		"pass reviews on to the other replicas at this `host:port`, such as a headless Service's; may be repeated")
	f.auditLogs.register(flags)
}

func (f *runFlags) registerWriting(flags *pflag.FlagSet) {
	flags.StringVar((*string)(&f.Repair.Mode), "remediate", string(repair.Off),
		"what to put back: off, edits (people's changes only) or all")
	flags.DurationVar(&f.Repair.Grace, "grace", 10*time.Second, "how long drift must stand before it is repaired")
	flags.BoolVar(&f.Repair.DryRun, "dry-run", false, "log and report what --remediate would do, and repair nothing")
	flags.IntVar(&f.Repair.PerMinute, "repairs-per-minute", 120,
		"the most repairs to start in a minute, over all objects")
	flags.IntVar(&f.Repair.Limit, "repair-limit", 20,
		"suspend repairs if more than this many objects would be overwritten from files at start")
	flags.BoolVar(&f.Events, "events", false,
		"write a Kubernetes Event for detected drift, as there always is for a repair")
	flags.BoolVar(&f.leaderElect, "leader-elect", false,
		"write only while holding a Lease, so that several replicas can run")
	flags.StringVar(&f.Lease, "leader-elect-lease", defaultLease, "`name` of the Lease, in driftd's own namespace")
	flags.DurationVar(&f.LeaseDuration, "leader-elect-lease-duration",
		leader.DefaultLeaseDuration, "how long the others wait for a silent leader")
	flags.StringVar(&f.StateConfigMap, "state-configmap", "",
		"keep each open finding's cause, user and age through a restart, "+
			"in the ConfigMap with this `name` in driftd's own namespace")
}

func (f *runFlags) registerOutputs(flags *pflag.FlagSet) {
	limits := metrics.DefaultLimits()
	flags.StringVar(&f.Listen, "listen", ":8080", "`address` for /metrics, /healthz and /readyz; empty turns them off")
	flags.StringVar(&f.StatusListen, "status-listen", "127.0.0.1:8081",
		"`address` for the status page and /api/v1/report, which show field values; empty turns them off")
	flags.BoolVar(&f.Pprof, "pprof", false, "serve /debug/pprof/ on the status address")
	flags.BoolVar(&f.metrics.Users, "metric-users", false, "add the label user to metrics; a name is personal data")
	flags.IntVar(&f.metrics.Limits.Objects, "metric-max-objects", limits.Objects,
		"most objects that have metric series of their own")
	flags.IntVar(&f.metrics.Limits.Fields, "metric-max-fields", limits.Fields, "most series of driftd_field_drift")
	flags.IntVar(&f.metrics.Limits.Managers, "metric-max-managers", limits.Managers, "most values of the manager label")
	flags.IntVar(&f.metrics.Limits.Namespaces, "metric-max-namespaces",
		limits.Namespaces, "most values of the namespace label in driftd_objects")
	flags.StringVar(&f.History.Dir, "data-dir", "", "keep history in a database in this `folder` (default: in memory)")
	flags.StringVar(&f.maxAge, "history-max-age", "400d", "drop events that are older than this `age`")
	flags.StringVar(&f.maxSize, "history-max-size", "256Mi",
		"keep the database within this `size`, by dropping releases first")
	flags.StringArrayVar(&f.receivers, "notify", nil,
		"tell this `receiver` of edits: slack=FILE or webhook=FILE, where the file holds the URL; may be repeated")
	flags.DurationVar(&f.Notify.After, "notify-after", 30*time.Second, "how long an edit must stand before it is told")
}

func (f *runFlags) validateWatching(paths []string) error {
	switch {
	case slices.Contains(paths, "-"):
		return errors.New("standard input cannot be watched: give run a file or a folder")
	case f.timing.Grace <= 0:
		return fmt.Errorf("--watch-grace %s: want more than 0s", f.timing.Grace)
	case f.AdmissionListen != "" && f.Admission.CertDir == "":
		return errors.New("--admission-listen needs --admission-cert-dir")
	case f.AdmissionListen == "" && (f.Admission.CertDir != "" || f.Admission.Peers != nil):
		return errors.New("--admission-cert-dir and --admission-peers need --admission-listen")
	}
	return errors.Join(atLeast("watch-renewal", f.timing.Renewal, 2*time.Second), f.auditLogs.validate(paths))
}

func (f *runFlags) validateWriting() error {
	switch {
	case f.Repair.DryRun && f.Repair.Mode == repair.Off:
		return errors.New("--dry-run needs --remediate=edits or --remediate=all")
	case !f.leaderElect:
		f.Lease = ""
	case f.Lease == "":
		return errors.New("--leader-elect-lease is empty")
	case f.LeaseDuration < 2*time.Second || f.LeaseDuration%time.Second != 0:
		return fmt.Errorf("--leader-elect-lease-duration %s: want whole seconds, 2s or more", f.LeaseDuration)
	}
	return errors.Join(
		oneOf("remediate", string(f.Repair.Mode), repairModes...),
		atLeast("grace", f.Repair.Grace, 0),
		atLeast("repair-limit", f.Repair.Limit, 0),
		atLeast("repairs-per-minute", f.Repair.PerMinute, 1),
		validateOwnNamespace(f.OwnNamespace),
		validName("leader-elect-lease", f.Lease, validation.IsDNS1123Subdomain),
		validName("state-configmap", f.StateConfigMap, validation.IsDNS1123Subdomain),
	)
}

func (f *runFlags) validateOutputs() (err error) {
	const leastSize = 1 << 20
	if f.Pprof && f.StatusListen == "" {
		return errors.New("--pprof needs --status-listen")
	}
	f.History.MaxAge, err = history.ParseAge(f.maxAge)
	if err != nil || f.History.MaxAge == 0 {
		return fmt.Errorf("--history-max-age %q: want an age such as 90d or 12h", f.maxAge)
	}
	size, err := resource.ParseQuantity(f.maxSize)
	f.History.MaxSize = size.Value()
	if err != nil || f.History.MaxSize < leastSize {
		return fmt.Errorf("--history-max-size %q: want a size of 1Mi or more, such as 256Mi", f.maxSize)
	}
	f.Notify.Receivers, err = notify.ParseReceivers(f.receivers)
	if err != nil {
		return fmt.Errorf("--notify: %w", err)
	}
	return errors.Join(
		atLeast("notify-after", f.Notify.After, 0),
		atLeast("metric-max-objects", f.metrics.Limits.Objects, 0),
		atLeast("metric-max-fields", f.metrics.Limits.Fields, 0),
		atLeast("metric-max-managers", f.metrics.Limits.Managers, 0),
		atLeast("metric-max-namespaces", f.metrics.Limits.Namespaces, 0),
	)
}
