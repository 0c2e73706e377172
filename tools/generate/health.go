package main

// own narrows a metric that other programs export too.
func own(expr string) string {
	return expr + ` and on (cluster, job, instance) driftd_build_info{` + inCluster + `}`
}

func rate(metric string) string {
	return "rate(" + metric + "{" + inCluster + "}[$__rate_interval])"
}

func health() *board {
	const replica = "{{cluster}} {{instance}}"
	gauge := func(metric string) string { return metric + "{" + inCluster + "}" }
	latency := func(quantile string) string {
		return "histogram_quantile(" + quantile + ", sum by (le) (" + rate("driftd_verdict_latency_seconds_bucket") + "))"
	}
	return newBoard("driftd-health", "driftd / Health", "Whether driftd can see the cluster and its manifests, and what that costs.").
		row("Now",
			number("Ready replicas", "Those that have a verdict for every object.", "sum("+gauge("driftd_ready")+") or vector(0)").Thresholds(steps("red", "green")),
			number("Leaders", "Replicas that may write: one for each installation.", "sum("+gauge("driftd_leader")+")").Thresholds(steps("red", "green")),
			number("Unhealthy watches", "Kinds of which driftd cannot see every declared object.",
				"sum(1 - min by (cluster, job, group, kind) (driftd_watch_healthy{"+ofKind+"}))").Thresholds(steps("green", "red")),
			number("Unknown objects", "Objects that driftd cannot see.", "sum("+objects("unknown")+")").Thresholds(steps("green", "red")),
			number("Manifest errors", "Files and documents that do not load.",
				"sum(max by (cluster, job) ("+gauge("driftd_manifest_load_errors")+"))").Thresholds(steps("green", "red")),
			number("Series cut", "Series that a --metric-max flag keeps out of the scrape.",
				"sum(max by (cluster, job, metric) ("+gauge("driftd_series_cut")+"))").Thresholds(steps("green", "orange")),
			list("Replicas", "The build of each, and the manifests that it last loaded without an error.",
				"max by (cluster, instance, version, revision) (1000 * ("+gauge("driftd_manifest_last_load_timestamp_seconds")+" > 0)"+
					" * on (cluster, job, instance) group_left (version) driftd_build_info"+
					" * on (cluster, job, instance) group_left (revision) driftd_manifest_revision_info)",
				"manifests loaded", "cluster", "instance", "version", "revision").Height(5).OverrideByName("manifests loaded", unit("dateTimeFromNow")),
		).
		row("Coverage",
			graph("Open errors", "By reason. The status page has the messages.", "short",
				query{"sum by (reason) (max by (cluster, job, reason) (" + gauge("driftd_errors") + "))", "{{reason}}"}).Decimals(0).NoValue("None"),
			graph("Unknown objects by kind", "Drift in these goes unnoticed.", "short",
				query{"sum by (kind) (" + objects("unknown") + ") > 0", "{{kind}}"}).Decimals(0).NoValue("None"),
		).
		row("Work",
			graph("Event to verdict", "From the arrival of a watch event to its verdict.", "s", query{latency("0.5"), "median"}, query{latency("0.99"), "99th percentile"}),
			graph("Work queues", "Items that wait.", "short", query{own(gauge("workqueue_depth")), replica + " {{name}}"}).Decimals(0),
			graph("API requests", "At rest there are only watch renewals.", "reqps",
				query{"sum by (method, code) (" + own(rate("rest_client_requests_total")) + ")", "{{method}} {{code}}"}),
			graph("API request duration", "99th percentile, watches excepted.", "s",
				query{"histogram_quantile(0.99, sum by (le, verb) (" + own(rate("rest_client_request_duration_seconds_bucket")) + "))", "{{verb}}"}),
		).
		row("Resources",
			graph("CPU", "In cores.", "short", query{own(rate("process_cpu_seconds_total")), replica}).Span(8),
			graph("Memory", "Resident.", "bytes", query{own(gauge("process_resident_memory_bytes")), replica}).Span(8),
			graph("Goroutines", "These follow the number of watches, not of objects.", "short", query{own(gauge("go_goroutines")), replica}).Span(8),
		)
}
