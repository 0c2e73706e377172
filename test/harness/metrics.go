package harness

import (
	"fmt"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metric sums the series of a metric that carry all these labels, each written
// "name=value". A histogram gives its count. found is false if there are none.
func (d *Daemon) Metric(name string, labels ...string) (sum float64, found bool) {
	d.env.t.Helper()
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(d.Page("/metrics")))
	d.env.must(err)
	for _, series := range families[name].GetMetric() {
		if carries(series, labels) {
			found = true
			sum += series.GetGauge().GetValue() + series.GetCounter().GetValue() +
				series.GetUntyped().GetValue() + float64(series.GetHistogram().GetSampleCount())
		}
	}
	return sum, found
}

// WaitMetric waits until Metric finds series that sum to want.
func (d *Daemon) WaitMetric(want float64, name string, labels ...string) {
	d.env.t.Helper()
	Eventually(d.env.t, func() error {
		d.env.t.Helper()
		if sum, found := d.Metric(name, labels...); !found || sum != want {
			return fmt.Errorf("%s%q is %v (found: %t), want %v", name, labels, sum, found, want)
		}
		return nil
	})
}

func carries(series *dto.Metric, labels []string) bool {
	for _, label := range labels {
		if !slices.ContainsFunc(series.GetLabel(), func(pair *dto.LabelPair) bool {
			return pair.GetName()+"="+pair.GetValue() == label
		}) {
			return false
		}
	}
	return true
}
