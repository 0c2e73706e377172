package main

// Counters are read minute by minute, whatever the time range. A pod
// that came and went within one step of a graph would otherwise be lost.

// perMinute is exactly how much a counter grew in the last minute. increase() would
// extrapolate, and lose the events that fall between two windows. Sum it before
// any subquery: a new series keeps its metric name and an older one does not.
func perMinute(series string) string {
	now := "last_over_time(" + series + "[1m])"
	return "(" + now + " - last_over_time(" + series + "[1h] offset 1m) >= 0) or " + now
}

// over adds up the minutes of a period. Prometheus 2 includes both
// ends of a range, so without the offset a minute could count in two periods.
func over(period, minutes string) string {
	return "sum_over_time((" + minutes + ")[" + period + ":1m] offset 1ms)"
}

// events is how often each manager caused drift in the last minute, as the oldest
// replica saw it. A max would not do: replicas are scraped at different moments,
// so one event may fall in two minutes.
func events() string {
	recent := func(metric string) string {
		series := metric + "{" + inCluster + "}"
		return "(last_over_time(" + series + "[1m]) or " + series + ")"
	}
	oldest := "bottomk by (cluster, job, namespace) (1, " +
		recent("process_start_time_seconds") + " and on (cluster, job, instance) " + recent("driftd_build_info") + ")"
	seen := "(" + perMinute("driftd_drift_events_total{"+ofKind+"}") + ") and on (cluster, job, instance) " + oldest
	return relabel("sum by (kind, manager) ("+seen+")", "manager", "(not recorded)", "manager", "")
}

func mostEvents(label string) query {
	return query{
		"sort_desc(topk(10, sum by (" + label + ") (" + over("$__range", events()) + ") > 0))", "{{" + label + "}}",
	}
}

// leaderCounts graphs a counter that only the leader raises, so that the replicas add up.
func leaderCounts(series, label string) query {
	return query{over("$__interval", "sum by ("+label+") ("+perMinute(series)+")"), "{{" + label + "}}"}
}
