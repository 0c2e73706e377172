package metrics

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/driftd/driftd/internal/report"
)

// scrape is a prometheus.Collector for one request.
type scrape struct {
	*Metrics
	report *report.Report
	ready  bool
	// periodic is set for Prometheus, and not for a person with curl.
	periodic bool

	out   chan<- prometheus.Metric
	sent  map[string]bool
	users valueCap
}

// Describe sends nothing, which client_golang takes as an unchecked collector.
func (s *scrape) Describe(chan<- *prometheus.Desc) {}

func (s *scrape) Collect(out chan<- prometheus.Metric) {
	s.out, s.sent, s.users = out, map[string]bool{}, newValueCap(s.options.Limits.Managers)
	s.collectCounts()
	s.collectObjects()
	s.collectSuspensions()
	s.collectApplications()
	s.collectBehind()
	s.collectCovered()
	s.collectTolerated()
	s.collectScan()
	s.collectHealth()

	values, folded := s.counters.read(s.periodic, time.Now())
	for key, value := range values {
		s.send(key.metric, value, key.group, key.kind, key.detail)
	}
	s.send(eventsFolded, folded)
}

func (s *scrape) collectHealth() {
	r, build := s.report, s.options.Build
	reasons, unloadable := map[string]int{}, 0
	for _, e := range r.Errors {
		reasons[e.Reason]++
		if e.Source != "" && e.Object == "" {
			unloadable++
		}
	}
	for reason, n := range reasons {
		s.send(openErrors, float64(n), reason)
	}
	for _, w := range r.Watches {
		s.send(watchHealthy, oneIf(w.Healthy), w.Group, w.Kind)
	}
	s.send(ready, oneIf(s.ready))
	s.send(leader, oneIf(!s.follower.Load()))
	s.send(buildInfo, 1, build.Version, build.Commit, build.GoVersion)
	s.send(manifestErrors, float64(unloadable))
	s.send(manifestLoaded, timestamp(r.LoadedAt))
	s.send(manifestRevision, 1, r.Revision)
}

// send emits a series, unless it has already: a repeat is an error to Prometheus.
func (s *scrape) send(d *metric, value float64, labels ...string) {
	values := make([]string, len(labels))
	for i, label := range labels {
		values[i] = labelValue(label)
	}
	key := d.name + "\n" + strings.Join(values, "\n")
	if s.sent[key] {
		return
	}
	s.sent[key] = true
	typ := prometheus.GaugeValue
	if d.typ == counter {
		typ = prometheus.CounterValue
	}
	s.out <- prometheus.MustNewConstMetric(s.descs[d], typ, value, values...)
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func timestamp(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.Unix())
}
