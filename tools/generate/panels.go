package main

import (
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/bargauge"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// query is PromQL, and the legend of its series.
type query struct{ expr, legend string }

func (q query) target(index int) *prometheus.DataqueryBuilder {
	return prometheus.NewDataqueryBuilder().RefId(refID(index)).
		Datasource(datasource()).Expr(q.expr).LegendFormat(q.legend)
}

func refID(index int) string { return string(rune('A' + index)) }

// relabel sets a label of the series in which another label matches a pattern.
func relabel(expr, label, replacement, from, pattern string) string {
	return fmt.Sprintf("label_replace(%s, %q, %q, %q, %q)", expr, label, replacement, from, pattern)
}

// number shows one present value.
func number(title, description, expr string) *stat.PanelBuilder {
	return stat.NewPanelBuilder().Title(title).Description(description).Span(4).Height(4).
		WithTarget(query{expr: expr}.target(0).Instant()).
		ReduceOptions(latest()).GraphMode(common.BigValueGraphModeNone).ColorMode(common.BigValueColorModeValue).
		Unit("short").Thresholds(steps("text", "text"))
}

// graph shows series over time.
func graph(title, description, unit string, queries ...query) *timeseries.PanelBuilder {
	panel := timeseries.NewPanelBuilder().Title(title).Description(description).Span(12).Height(8).
		Unit(unit).Min(0).FillOpacity(10).ShowPoints(common.VisibilityModeNever).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).
			DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom)).
		Tooltip(common.NewVizTooltipOptionsBuilder().
			Mode(common.TooltipDisplayModeMulti).Sort(common.SortOrderDescending))
	for i, q := range queries {
		panel.WithTarget(q.target(i).Range())
	}
	return panel
}

// bars shows events over time. Its query counts them for each $__interval.
func bars(title, description string, q query) *timeseries.PanelBuilder {
	return graph(title, description, "short", q).Interval("2m").Decimals(0).NoValue("None").
		DrawStyle(common.GraphDrawStyleBars).FillOpacity(80).
		Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
}

// ranking shows present values as bars, in the order of the query.
func ranking(title, description string, q query) *bargauge.PanelBuilder {
	return bargauge.NewPanelBuilder().Title(title).Description(description).Span(12).Height(8).
		WithTarget(q.target(0).Instant()).Interval("2m").ReduceOptions(latest()).
		DisplayName("${__series.name}"). // or a lone bar has no name
		Orientation(common.VizOrientationHorizontal).DisplayMode(common.BarGaugeDisplayModeBasic).
		Min(0).Decimals(0).NoValue("None").Thresholds(steps("blue", "blue"))
}

func latest() *common.ReduceDataOptionsBuilder {
	return common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})
}

// steps gives one colour to values below 1, and another to the rest. Grafana paints "No data" as the lowest step.
func steps(below, from string) *dashboard.ThresholdsConfigBuilder {
	return dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).
		Steps([]dashboard.Threshold{{Color: "text"}, {Value: new(0.0), Color: below}, {Value: new(1.0), Color: from}})
}

func colour(name string) []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{
		{Id: "color", Value: dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &name}},
	}
}

func unit(name string) []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{{Id: "unit", Value: name}}
}
