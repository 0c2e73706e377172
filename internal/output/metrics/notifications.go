package metrics

import "github.com/prometheus/client_golang/prometheus"

// Notifications holds the metrics of the receivers of notifications.
type Notifications struct {
	attempts *prometheus.CounterVec
	failing  *prometheus.GaugeVec
}

// InstrumentNotifications adds the receivers' metrics, all at zero. Call it at most once.
func (m *Metrics) InstrumentNotifications(receivers []string) *Notifications {
	n := &Notifications{attempts: m.counter(notifications), failing: m.gauge(notificationFailing)}
	for _, receiver := range receivers {
		n.attempts.WithLabelValues(receiver, "delivered")
		n.attempts.WithLabelValues(receiver, "failed")
		n.failing.WithLabelValues(receiver)
	}
	return n
}

// CountNotification counts an attempt to deliver a message.
func (n *Notifications) CountNotification(receiver string, delivered bool) {
	result := "failed"
	if delivered {
		result = "delivered"
	}
	n.attempts.WithLabelValues(receiver, result).Inc()
}

// SetFailing says whether a receiver's last attempt failed, while this replica is the one that sends.
func (n *Notifications) SetFailing(receiver string, failing bool) {
	n.failing.WithLabelValues(receiver).Set(oneIf(failing))
}
