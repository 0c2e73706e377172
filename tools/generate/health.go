package main

// own narrows a metric that other programs export too.
func own(expr string) string {
	return expr + ` and on (cluster, job, instance) driftd_build_info{` + inCluster + `}`
}

// named adds the label replica: the pod's name, or the address of one that is in no pod.
func named(expr string) string {
	return relabel(relabel(expr, "replica", "$1", "instance", "(.*)"), "replica", "$1", "pod", "(.+)")
}

// replicas gives when each replica last loaded its manifests, in milliseconds.
func replicas() string {
	const join = " * on (cluster, job, instance) group_left "
	role := relabel(gauge("driftd_leader")+" == 1", "role", "leader", "", "") + " or " +
		relabel("("+gauge("driftd_leader")+" == 0) + 1", "role", "standby", "", "")
	loaded := "1000 * " + gauge("driftd_manifest_last_load_timestamp_seconds") + join + "(role) (" + role + ")" +
		join + "(version) driftd_build_info" + join + "(revision) driftd_manifest_revision_info"
	return "max by (cluster, replica, role, version, revision) (" + named(loaded) + ")"
}

func gauge(metric string) string { return metric + "{" + inCluster + "}" }

func rate(metric string) string {
	return "rate(" + metric + "{" + inCluster + "}[$__rate_interval])"
}

func health() *board {
	const replica = "{{cluster}} {{replica}}"
	latency := func(quantile string) string {
		buckets := rate("driftd_verdict_latency_seconds_bucket")
		return "histogram_quantile(" + quantile + ", sum by (le) (" + buckets + "))"
	}
	return newBoard("driftd-health", "driftd / Health",
		"Whether driftd can see the cluster and its manifests, and what that costs.").
		row("Now",
			number("Ready replicas", "Those that have a verdict for every object.",
				"sum("+gauge("driftd_ready")+") or vector(0)").
				Thresholds(steps("red", "green")),
			number("Leaders", "Replicas that may write: one for each installation.", "sum("+gauge("driftd_leader")+")").
				Thresholds(steps("red", "green")),
			number("Unhealthy watches", "Kinds of which driftd cannot see every declared object.",
				"sum(1 - min by (cluster, job, group, kind) (driftd_watch_healthy{"+ofKind+"}))").
				Thresholds(steps("green", "red")),
			number("Unknown objects", "Objects that driftd cannot see.", "sum("+objects("unknown")+")").
				Thresholds(steps("green", "red")),
			number("Manifest errors", "Files and documents that do not load.",
				"sum(max by (cluster, job) ("+gauge("driftd_manifest_load_errors")+"))").
				Thresholds(steps("green", "red")),
			number("Series cut", "Series that a --metric-max flag keeps out of the scrape.",
				"sum(max by (cluster, job, metric) ("+gauge("driftd_series_cut")+"))").
				Thresholds(steps("green", "orange")),
			list("Replicas",
				"Which one leads, the build of each, and the manifests that it last loaded without an error.",
				replicas(), "manifests loaded", "cluster", "replica", "role", "version", "revision").Height(5).
				OverrideByName("manifests loaded", append(unit("dateTimeFromNow"), zeroAs("never")...)),
		).
		row("Notifications",
			number("Failing receivers", "Those that the last attempt did not reach. The status page has their answers.",
				"sum(max by (cluster, job, receiver) ("+gauge("driftd_notification_failing")+"))").
				Thresholds(steps("green", "red")).NoValue("-").Height(8),
			bars("Failed deliveries", "Attempts, by receiver. Each is tried again.",
				leaderCounts("driftd_notifications_total{"+inCluster+`, result="failed"}`, "receiver")).Span(10),
			bars("Delivered messages", "By receiver.",
				leaderCounts("driftd_notifications_total{"+inCluster+`, result="delivered"}`, "receiver")).Span(10),
		).
		row("Coverage",
			graph("Open errors", "By reason. The status page has the messages.", "short",
				query{"sum by (reason) (max by (cluster, job, reason) (" + gauge("driftd_errors") + "))",
					"{{reason}}"}).
				Decimals(0).NoValue("None"),
			graph("Unknown objects by kind", "Drift in these goes unnoticed.", "short",
				query{"sum by (kind) (" + objects("unknown") + ") > 0", "{{kind}}"}).Decimals(0).NoValue("None"),
		).
		row("Work",
			graph("Event to verdict", "From the arrival of a watch event to its verdict.", "s",
				query{latency("0.5"), "median"}, query{latency("0.99"), "99th percentile"}),
			graph("Work queues", "Items that wait.", "short",
				query{named(own(gauge("workqueue_depth"))), replica + " {{name}}"}).
				Decimals(0),
			graph("API requests", "At rest there are only watch renewals.", "reqps",
				query{
					"sum by (method, code) (" + own(rate("rest_client_requests_total")) + ")", "{{method}} {{code}}",
				}),
			graph("API request duration", "99th percentile, watches excepted.", "s",
				query{"histogram_quantile(0.99, sum by (le, verb) (" +
					own(rate("rest_client_request_duration_seconds_bucket")) + "))", "{{verb}}"}),
		).
		row("Resources",
			graph("CPU", "In cores.", "short", query{named(own(rate("process_cpu_seconds_total"))), replica}).Span(8),
			graph("Memory", "Resident.", "bytes", query{named(own(gauge("process_resident_memory_bytes"))), replica}).
				Span(8),
			graph("Goroutines", "These follow the number of watches, not of objects.",
				"short", query{named(own(gauge("go_goroutines"))), replica}).
				Span(8),
		)
}
