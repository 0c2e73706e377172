package metrics

import (
	"context"
	"net/url"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clientmetrics "k8s.io/client-go/tools/metrics"
	"k8s.io/client-go/util/workqueue"
)

// InstrumentClientGo adds client-go's request and work queue metrics. Its hooks
// are global and can be set only once: call this once in a process, before the
// first client or queue is made.
func (m *Metrics) InstrumentClientGo() {
	clientmetrics.Register(clientmetrics.RegisterOpts{
		RequestResult:      requestCounter{m.counter(requests)},
		RequestRetry:       requestCounter{m.counter(requestRetries)},
		RequestLatency:     requestTimer{m.histogram(requestDuration)},
		RateLimiterLatency: requestTimer{m.histogram(throttleDuration)},
	})
	workqueue.SetProvider(&queues{
		depth: m.gauge(queueDepth), unfinished: m.gauge(queueUnfinished), longest: m.gauge(queueLongest),
		adds: m.counter(queueAdds), retries: m.counter(queueRetries),
		wait: m.histogram(queueWait), work: m.histogram(queueWork),
	})
}

type requestCounter struct{ vec *prometheus.CounterVec }

func (c requestCounter) Increment(_ context.Context, code, method, host string) {
	c.vec.WithLabelValues(code, method, host).Inc()
}

func (c requestCounter) IncrementRetry(ctx context.Context, code, method, host string) {
	c.Increment(ctx, code, method, host)
}

type requestTimer struct{ vec *prometheus.HistogramVec }

func (t requestTimer) Observe(_ context.Context, verb string, u url.URL, latency time.Duration) {
	t.vec.WithLabelValues(verb, u.Host).Observe(latency.Seconds())
}

// queues implements workqueue.MetricsProvider.
type queues struct {
	depth, unfinished, longest *prometheus.GaugeVec
	adds, retries              *prometheus.CounterVec
	wait, work                 *prometheus.HistogramVec
}

func (q *queues) NewDepthMetric(name string) workqueue.GaugeMetric {
	return q.depth.WithLabelValues(name)
}

func (q *queues) NewAddsMetric(name string) workqueue.CounterMetric {
	return q.adds.WithLabelValues(name)
}

func (q *queues) NewRetriesMetric(name string) workqueue.CounterMetric {
	return q.retries.WithLabelValues(name)
}

func (q *queues) NewLatencyMetric(name string) workqueue.HistogramMetric {
	return q.wait.WithLabelValues(name)
}

func (q *queues) NewWorkDurationMetric(name string) workqueue.HistogramMetric {
	return q.work.WithLabelValues(name)
}

func (q *queues) NewUnfinishedWorkSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.unfinished.WithLabelValues(name)
}

func (q *queues) NewLongestRunningProcessorSecondsMetric(name string) workqueue.SettableGaugeMetric {
	return q.longest.WithLabelValues(name)
}
