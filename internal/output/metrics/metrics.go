// Package metrics exposes the report to Prometheus. Gauges are computed from the
// report at each scrape, so a series cannot outlive what it describes.
package metrics

import (
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/version"
)

// maxScrapes bounds the memory of clients that are slow to read. One more gets a 503.
const maxScrapes = 5

// Limits caps the number of series. A cap of 0 lets none through.
type Limits struct {
	// Objects is how many objects have series of their own, and Fields how many fields.
	Objects, Fields int
	// Managers and Namespaces are how many values those labels take, besides "(other)".
	// Managers caps the label user too.
	Managers, Namespaces int
}

// DefaultLimits returns caps that only a very large or very broken fleet reaches.
func DefaultLimits() Limits {
	return Limits{Objects: 1000, Fields: 5000, Managers: 50, Namespaces: 1000}
}

// Options configures Metrics.
type Options struct {
	// Labels names the object labels to copy onto per-object series, "team" as label_team.
	Labels []string
	// Users adds the label user. It is off by default, since a user's name is personal data.
	Users  bool
	Limits Limits
	Build  version.Info
}

// Metrics counts events and serves scrapes. It is safe for concurrent use.
type Metrics struct {
	options  Options
	descs    map[*metric]*prometheus.Desc
	registry *prometheus.Registry // the instruments that client_golang keeps for us
	latency  prometheus.Observer
	counters *counters
	follower atomic.Bool
}

// New returns an error if Options.Labels cannot be turned into Prometheus label names.
func New(options Options) (*Metrics, error) {
	routing, err := routingLabels(options.Labels)
	if err != nil {
		return nil, err
	}
	m := &Metrics{
		options:  options,
		descs:    map[*metric]*prometheus.Desc{},
		registry: prometheus.NewRegistry(),
		counters: newCounters(options.Limits.Managers),
	}
	for _, s := range catalog {
		for _, d := range s.metrics {
			labels := d.labels
			if d.personal && options.Users {
				labels = slices.Concat(labels, []string{"user"})
			}
			if d.routed {
				labels = slices.Concat(labels, routing)
			}
			m.descs[d] = prometheus.NewDesc(d.name, d.help, labels, nil)
		}
	}
	m.latency = m.histogram(verdictLatency).WithLabelValues()
	m.registry.MustRegister(collectors.NewGoCollector())
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m, nil
}

// Observe times a verdict.
func (m *Metrics) Observe(c report.Change) {
	if c.Latency > 0 {
		m.latency.Observe(c.Latency.Seconds())
	}
}

// Count counts the drift that driftd saw arrive. What it found is left out, or a restart could count it again.
func (m *Metrics) Count(e *history.Event) {
	if !e.IsFreshDrift() || e.Found || e.State == report.Orphaned {
		return
	}
	managers := sets.New[string]()
	for _, f := range e.Verdict().Fields {
		managers.Insert(f.Manager)
	}
	if managers.Len() == 0 {
		managers.Insert(e.Manager)
	}
	for _, manager := range sets.List(managers) {
		m.counters.addEvent(e.Object(), manager, time.Now())
	}
}

// ObserveRepair counts an attempt at a repair.
func (m *Metrics) ObserveRepair(r report.Repair) {
	m.counters.addRepair(r.Object.ID(), r.Result, time.Now())
}

// SetLeader says whether this replica may write. It starts as true.
func (m *Metrics) SetLeader(leading bool) { m.follower.Store(!leading) }

// Handler serves /metrics. It calls current once for each scrape. isReady says whether the report is complete.
func (m *Metrics) Handler(current func() *report.Report, isReady func() bool, log *slog.Logger) http.Handler {
	options := promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(log.Handler(), slog.LevelWarn),
		MaxRequestsInFlight: maxScrapes,
	}
	handlerFor := func(periodic bool) http.Handler {
		gather := prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
			registry := prometheus.NewRegistry()
			registry.MustRegister(&scrape{Metrics: m, periodic: periodic, ready: isReady(), report: current()})
			return registry.Gather()
		})
		return promhttp.HandlerFor(prometheus.Gatherers{gather, m.registry}, options)
	}
	forPrometheus, forPeople := handlerFor(true), handlerFor(false)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Prometheus and its kin send this header.
		timeout, err := time.ParseDuration(r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") + "s")
		if err != nil {
			forPeople.ServeHTTP(w, r)
			return
		}
		m.counters.setScrapeTimeout(timeout)
		forPrometheus.ServeHTTP(w, r)
	})
}

func (m *Metrics) gauge(d *metric) *prometheus.GaugeVec {
	vec := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: d.name, Help: d.help}, d.labels)
	m.registry.MustRegister(vec)
	return vec
}

func (m *Metrics) counter(d *metric) *prometheus.CounterVec {
	vec := prometheus.NewCounterVec(prometheus.CounterOpts{Name: d.name, Help: d.help}, d.labels)
	m.registry.MustRegister(vec)
	return vec
}

func (m *Metrics) histogram(d *metric) *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{Name: d.name, Help: d.help, Buckets: d.buckets}
	vec := prometheus.NewHistogramVec(options, d.labels)
	m.registry.MustRegister(vec)
	return vec
}
