package chart

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
)

// keptNull stands for a null of a chart's values.yaml while values are merged.
// Helm 4 drops those nulls, and Helm 3 keeps them.
type keptNull string

// protectNulls leaves alone a null that is meant for a subchart, whose own value it deletes.
func protectNulls(chart *chartv2.Chart) {
	for key, value := range chart.Values {
		if !slices.ContainsFunc(chart.Dependencies(), func(c *chartv2.Chart) bool { return c.Name() == key }) {
			chart.Values[key] = replaceLeaves(value, nil, keptNull(""))
		}
	}
	for _, dependency := range chart.Dependencies() {
		protectNulls(dependency)
	}
}

func restoreNulls(top common.Values) { replaceLeaves(top["Values"], keptNull(""), nil) }

// replaceLeaves changes maps in place. From must be comparable.
func replaceLeaves(value, from, to any) any {
	members, isMap := value.(map[string]any)
	if values, ok := value.(common.Values); ok {
		members, isMap = values, true
	}
	if !isMap && value == from {
		return to
	}
	for key, member := range members {
		members[key] = replaceLeaves(member, from, to)
	}
	return value
}
