package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// Admission holds the admission webhook's metrics.
type Admission struct {
	reviews          *prometheus.CounterVec
	named, ambiguous prometheus.Counter
	expiry           prometheus.Gauge
}

// InstrumentAdmission adds the webhook's metrics, all at zero. Call it at most once.
func (m *Metrics) InstrumentAdmission() *Admission {
	writes := m.counter(admissionWrites)
	a := &Admission{
		reviews: m.counter(admissionReviews), expiry: m.gauge(admissionExpiry).WithLabelValues(),
		named: writes.WithLabelValues("named"), ambiguous: writes.WithLabelValues("ambiguous"),
	}
	for _, result := range []string{"recorded", "ignored", "dropped", "invalid", "unauthorized"} {
		a.reviews.WithLabelValues(result)
	}
	return a
}

// CountReview counts a request to the webhook.
func (a *Admission) CountReview(result string) { a.reviews.WithLabelValues(result).Inc() }

// CountWrite counts a watched write that one user's review fitted, or several users'.
func (a *Admission) CountWrite(named bool) {
	if named {
		a.named.Inc()
	} else {
		a.ambiguous.Inc()
	}
}

// SetCertificateExpiry records when the webhook's certificate expires.
func (a *Admission) SetCertificateExpiry(t time.Time) { a.expiry.Set(timestamp(t)) }
