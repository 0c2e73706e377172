package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/table"
)

// widths has the pixels for the columns whose values are short. The others share the rest.
var widths = map[string]int{
	"cluster": 110, "namespace": 130, "kind": 140, "state": 100, "cause": 90, "change": 100, "role": 100,
}

// measure is a column of numbers.
type measure struct{ title, expr string }

// list shows a row for each series, with these labels as its columns. The value
// is the last column, titled value, or is left out if that is empty.
func list(title, description, expr, value string, columns ...string) *table.PanelBuilder {
	options := organize{
		Exclude: map[string]bool{"Time": true, "Value": value == ""},
		Index:   map[string]int{"Value": len(columns)},
		Rename:  map[string]string{"Value": value},
	}
	panel := newTable(title, description).WithTarget(rows(expr, 0))
	for i, column := range columns {
		options.Index[column] = i
		if width, isShort := widths[column]; isShort {
			panel.OverrideByName(column, []dashboard.DynamicConfigValue{{Id: "custom.width", Value: width}})
		}
	}
	return panel.WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: options})
}

// comparison shows measures side by side, in one row for the series that have the same labels.
func comparison(title, description string, measures ...measure) *table.PanelBuilder {
	options := organize{Exclude: map[string]bool{"Time": true}, Index: map[string]int{}, Rename: map[string]string{}}
	panel := newTable(title, description)
	for i, m := range measures {
		panel.WithTarget(rows(m.expr, i))
		options.Rename["Value #"+refID(i)] = m.title
	}
	return panel.WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: struct{}{}}).
		WithTransformation(dashboard.DataTransformerConfig{Id: "organize", Options: options})
}

func newTable(title, description string) *table.PanelBuilder {
	return table.NewPanelBuilder().
		Title(title).Description(description).Span(24).Height(8).Filterable(true).NoValue("-")
}

func rows(expr string, index int) *prometheus.DataqueryBuilder {
	return query{expr: expr}.target(index).Instant().Format(prometheus.PromQueryFormatTable)
}

// organize is the options of Grafana's transformation of that name, which the SDK leaves untyped.
type organize struct {
	Exclude map[string]bool   `json:"excludeByName"`
	Index   map[string]int    `json:"indexByName"`
	Rename  map[string]string `json:"renameByName"`
}

// objectList is a list whose names link to the status page.
// Its series must keep status_url, group, kind, namespace and name.
func objectList(title, description, expr, value string, columns ...string) *table.PanelBuilder {
	expr = `label_join(` + withPage(expr) + `, "object", ".", "kind", "group")`
	expr = relabel(expr, "object", "$1", "object", `(.*)\.`) // the core group has no name
	expr = `label_join(` + expr + `, "object", "/", "object", "namespace", "name")`
	return hide(list(title, description, expr, value, columns...), "status_url", "group", "object").
		OverrideByName("name", pageLink("object=${__data.fields.object:percentencode}"))
}

// applicationList is objectList for series that keep status_url and application.
func applicationList(title, description, expr, value string, columns ...string) *table.PanelBuilder {
	return hide(list(title, description, withPage(expr), value, columns...), "status_url").
		OverrideByName("application",
			pageLink("view=applications&application=${__data.fields.application:percentencode}"))
}

// withPage gives a series that names no status page the address that the runbooks' port-forward opens.
func withPage(expr string) string {
	return relabel(expr, "status_url", "http://localhost:8081", "status_url", "")
}

// hide keeps columns for links to use.
func hide(panel *table.PanelBuilder, columns ...string) *table.PanelBuilder {
	return panel.OverrideByRegexp("^("+strings.Join(columns, "|")+")$",
		[]dashboard.DynamicConfigValue{{Id: "custom.hidden", Value: true}})
}

func pageLink(parameters string) []dashboard.DynamicConfigValue {
	return link("Open on the status page", "${__data.fields.status_url:raw}/?"+parameters)
}

func link(title, url string) []dashboard.DynamicConfigValue {
	type dataLink struct {
		Title string `json:"title"`
		URL   string `json:"url"`
	}
	return []dashboard.DynamicConfigValue{{Id: "links", Value: []dataLink{{title, url}}}}
}

// roomy is for a column of long text. What still does not fit wraps, or opens with a click.
func roomy() []dashboard.DynamicConfigValue {
	return []dashboard.DynamicConfigValue{
		{Id: "custom.minWidth", Value: 520},
		{Id: "custom.inspect", Value: true},
		{Id: "custom.cellOptions", Value: struct {
			Type     common.TableCellDisplayMode `json:"type"`
			WrapText bool                        `json:"wrapText"`
		}{common.TableCellDisplayModeAuto, true}},
	}
}

// zeroAs shows a word in place of 0.
func zeroAs(word string) []dashboard.DynamicConfigValue {
	mapping := dashboard.ValueMap{
		Type: dashboard.MappingTypeValueToText, Options: map[string]dashboard.ValueMappingResult{"0": {Text: &word}},
	}
	return []dashboard.DynamicConfigValue{{Id: "mappings", Value: []dashboard.ValueMap{mapping}}}
}
