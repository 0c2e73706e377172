package main

import "github.com/grafana/grafana-foundation-sdk/go/table"

// clusters has a row for each cluster that was seen in the time range, so that one whose driftd is down stays in view.
func clusters() *table.PanelBuilder {
	seen := "group by (cluster) (last_over_time(driftd_build_info{" + inCluster + "}[$__range]))"
	running := "group by (cluster) (driftd_build_info{" + inCluster + "})"
	count := func(states string) string { return "sum by (cluster) (" + objects(states) + ")" }
	// sum counts each series once, however many replicas report it. A running driftd that has none counts 0.
	sum := func(series, labels string) string {
		return "sum by (cluster) (max by (cluster, job, " + labels + ") (" + series + ")) or 0 * " + running
	}
	return comparison("Clusters",
		"Click a cluster to see it alone. The namespace and kind variables narrow only the objects.",
		measure{"ready replicas", "sum by (cluster) (driftd_ready{" + inCluster + "}) or 0 * " + seen},
		measure{"in sync", count("in_sync")},
		measure{"drifted", count("drifted")},
		measure{"missing", count("missing")},
		measure{"unknown", count("unknown")},
		measure{"by hand", count("edited|undeclared")},
		measure{"apps behind", sum("driftd_application_behind{"+inCluster+"}", "application")},
		measure{"apps not covered", sum("driftd_applications{"+inCluster+`, state!="covered"}`, "state")},
		measure{"errors", sum("driftd_errors{"+inCluster+"}", "reason")},
		measure{"failing receivers", sum("driftd_notification_failing{"+inCluster+"}", "receiver")},
	).Height(6).Filterable(false).MinWidth(90).OverrideByName("cluster", link("Show this cluster",
		"/d/driftd-drift?var-cluster=${__data.fields.cluster:percentencode}&${datasource:queryparam}&"+
			"${__url_time_range}"))
}
