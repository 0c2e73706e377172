package main

// Every replica reports the same drift, so these take the max over replicas before any sum.

func objects(states string) string {
	return `max by (cluster, job, group, kind, namespace, state) (driftd_objects{` + inScope + `, state=~"` + states + `"})`
}

// perStep is exactly how much a counter grew in each step. increase() would
// extrapolate, and lose the events that fall between two windows. Sum it before
// any subquery: a new series keeps its metric name and an older one does not.
func perStep(counter string) string {
	series := counter + "{" + ofKind + "}"
	now := "last_over_time(" + series + "[$__interval])"
	return "(" + now + " - last_over_time(" + series + "[1h] offset $__interval) >= 0) or " + now
}

// events is how often each manager caused drift in each step, as the oldest
// replica saw it. A max would not do: replicas are scraped at different moments,
// so one event may fall in two steps.
func events() string {
	oldest := "bottomk by (cluster, job, namespace) (1, " + own("process_start_time_seconds") + ")"
	return "label_replace(sum by (kind, manager) ((" + perStep("driftd_drift_events_total") + ") and on (cluster, job, instance) " + oldest +
		`), "manager", "(not recorded)", "manager", "")`
}

// mostEvents adds up the steps of the time range, within which replicas come and go.
func mostEvents(label string) query {
	return query{"sort_desc(topk(10, sum by (" + label + ") (sum_over_time(" + events() + "[$__range:$__interval])) > 0))", "{{" + label + "}}"}
}

func drift() *board {
	count := func(state string) string { return "sum(" + objects(state) + ")" }
	const (
		object       = "cluster, kind, namespace, name"
		noNamespaces = " The namespace variable does not apply."
	)
	return newBoard("driftd-drift", "driftd / Drift", "What differs from the manifests, and who changed it.").
		row("Now",
			number("In sync", "The share of objects that match their manifests. Unknown objects count against it.",
				count("in_sync")+" / "+count(".+")).Unit("percentunit").Decimals(2).Thresholds(steps("orange", "green")),
			number("Objects", "Declared objects and orphans.", count(".+")),
			number("Drifted", "Objects that differ from their manifests.", count("drifted")).Thresholds(steps("green", "orange")),
			number("Missing", "Declared, but not in the cluster.", count("missing")).Thresholds(steps("green", "red")),
			number("Orphaned", "In the set, but no longer declared.", count("orphaned")).Thresholds(steps("green", "blue")),
			number("Unknown", "Objects that driftd cannot see. The health dashboard says why.", count("unknown")).Thresholds(steps("green", "purple")),
			list("Out of sync", "Each object, and how long ago driftd first saw it so.",
				`sort_desc(max by (`+object+`, state, cause) (driftd_object_out_of_sync{`+inScope+`, state!="unknown"} * ignoring (state, cause) group_left () `+
					`(time() - driftd_object_out_of_sync_since_timestamp_seconds{`+inScope+`})))`,
				"for", "cluster", "namespace", "kind", "name", "state", "cause").OverrideByName("for", unit("s")),
			list("Drifted fields", "Values are on the status page, never in metrics.",
				`max by (`+object+`, path, change, manager) (driftd_field_drift{`+inScope+`})`,
				"", "cluster", "namespace", "kind", "name", "path", "change", "manager"),
		).
		row("History",
			graph("Objects out of sync", "By state.", "short", query{"sum by (state) (" + objects("drifted|missing|orphaned|unknown") + ")", "{{state}}"}).
				Decimals(0).OverrideByName("drifted", colour("orange")).OverrideByName("missing", colour("red")).
				OverrideByName("orphaned", colour("blue")).OverrideByName("unknown", colour("purple")),
			bars("Drift events", "By author, including drift that was gone before the next scrape."+noNamespaces,
				query{"sum by (manager) (" + events() + ")", "{{manager}}"}),
			ranking("Who changes things most", "Drift events in the time range. A deployer counts when it runs ahead of the manifests, or behind."+noNamespaces,
				mostEvents("manager")),
			ranking("What changes most", "Drift events in the time range, by kind."+noNamespaces,
				mostEvents("kind")),
		).
		row("Repairs",
			// Only the leader repairs, so these add up.
			bars("Repairs", "Attempts, by result."+noNamespaces,
				query{"sum by (result) (" + perStep("driftd_remediations_total") + ")", "{{result}}"}).
				OverrideByName("repaired", colour("green")).OverrideByName("no_effect", colour("yellow")).
				OverrideByName("refused", colour("orange")).OverrideByName("failed", colour("red")),
			list("Repairs on hold", "Objects that are paused, fought over, or cannot be repaired.",
				`max by (`+object+`, reason) (driftd_remediation_suspended{`+inScope+`})`,
				"", "cluster", "namespace", "kind", "name", "reason").Span(12),
		)
}
