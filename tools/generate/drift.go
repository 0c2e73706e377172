package main

import (
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/stat"
)

// object has the labels that name an object, and its status page.
const object = "cluster, status_url, application, group, kind, namespace, name"

// Every replica reports the same drift, so these take the max over replicas before any sum.

func objects(states string) string {
	return `max by (cluster, job, group, kind, namespace, state) ` +
		`(driftd_objects{` + inScope + `, state=~"` + states + `"})`
}

// aged gives each object in these states, with the seconds since it came to be so.
func aged(states string) string {
	return `sort_desc(max by (` + object + `, state, cause, user) (` +
		`driftd_object_out_of_sync{` + ofObject + `, state=~"` + states + `"}` +
		` * ignoring (state, cause, user) group_left () ` +
		`(time() - driftd_object_out_of_sync_since_timestamp_seconds{` + ofObject + `})))`
}

// total adds up a gauge over the installations. It shows a dash where the feature is off.
func total(title, description, gauge, matcher string) *stat.PanelBuilder {
	selector := strings.TrimSuffix(inCluster+", "+matcher, ", ")
	return number(title, description, "sum(max by (cluster, job) ("+gauge+"{"+selector+"}))").NoValue("-")
}

// applications gives each application's number of objects out of sync, with the label revision if it is behind.
func applications() string {
	const key = "(cluster, application)"
	info := "max by (cluster, status_url, application, state) (driftd_application_info{" + ofApplication + "})"
	behind := relabel(info+" and on "+key+" driftd_application_behind", "revision", "behind", "", "")
	outOfSync := "count by " + key + " (max by (" + object + ") (driftd_object_out_of_sync{" + ofObject + "}))"
	return "sort_desc((" + behind + " or on " + key + " " + info + ") * on " + key + " group_left () (" +
		outOfSync + " or 0 * max by " + key + " (" + info + ")))"
}

func drift() *board {
	count := func(state string) string { return "sum(" + objects(state) + ")" }
	const (
		behind       = "max by (cluster, application) (driftd_application_behind{" + inCluster + "})"
		declared     = "in_sync|drifted|missing|orphaned|unknown"
		noNamespaces = " The namespace variable does not apply."
	)
	return newBoard("driftd-drift", "driftd / Drift", "What differs from the manifests, and who changed it.").
		withVariable(variable("application", "Application",
			"driftd_application_info{"+inCluster+"}").Description("Narrows the tables.")).
		row("Now",
			number("In sync", "The share of objects that match their manifests. Unknown objects count against it.",
				count("in_sync")+" / "+count(declared)).
				Unit("percentunit").Decimals(2).Thresholds(steps("orange", "green")),
			number("Objects", "Declared objects and orphans.", count(declared)),
			number("Drifted", "Objects that differ from their manifests.", count("drifted")).
				Thresholds(steps("green", "orange")),
			number("Missing", "Declared, but not in the cluster.", count("missing")).Thresholds(steps("green", "red")),
			number("Orphaned", "In the set, but no longer declared.", count("orphaned")).
				Thresholds(steps("green", "blue")),
			number("Unknown", "Objects that driftd cannot see. The health dashboard says why.", count("unknown")).
				Thresholds(steps("green", "purple")),
			objectList("Out of sync", "Each object, and how long ago driftd first saw it so.",
				aged("drifted|missing|orphaned"),
				"for", "cluster", "application", "namespace", "kind", "name", "state", "cause", "user").
				OverrideByName("for", unit("s")),
			objectList("Drifted fields", "Values are on the status page, never in metrics. Users need --metric-users.",
				`max by (`+object+`, path, change, manager, user) (driftd_field_drift{`+ofObject+`, change!="edited"})`,
				"", "cluster", "application", "namespace", "kind", "name", "path", "change", "manager", "user").
				OverrideByName("path", roomy()),
		).
		row("Clusters", clusters()).
		row("Applications and accepted drift",
			total("Covered", "Helm releases, Flux Kustomizations and Argo CD Applications whose objects are judged.",
				"driftd_applications", `state="covered"`),
			total("Not covered", "Applications that driftd cannot follow. The status page says why.",
				"driftd_applications", `state="uncovered"`).
				Thresholds(steps("green", "orange")),
			total("In error", "Applications that do not load.", "driftd_applications", `state="error"`).
				Thresholds(steps("green", "red")),
			number("Behind", "Applications whose newer revision is waiting, was refused or was rolled back.",
				"count("+behind+") or 0 * group(driftd_applications{"+inCluster+"})").
				Thresholds(steps("green", "orange")).NoValue("-"),
			total("Accepted findings", "Drift that the baseline accepts.", "driftd_baseline_accepted_findings", ""),
			total("Stale entries", "Entries of the baseline that match nothing, or have expired.",
				"driftd_baseline_stale_entries", "").
				Thresholds(steps("green", "orange")),
			applicationList("Applications",
				"Each one's state, whether it is behind, and how many of its objects are out of sync.",
				applications(), "out of sync", "cluster", "application", "state", "revision"),
		).
		row("Coverage",
			total("Compared field by field", "Objects that have a manifest. Any difference is seen.",
				"driftd_covered_objects", `comparison="fields"`).Span(12),
			total("Compared by ownership", "Objects with no manifest. The scan sees what people wrote in them.",
				"driftd_covered_objects", `comparison="ownership"`).Span(12),
			total("Declared", "Objects that a source declares.", "driftd_scan_objects", `origin="declared"`),
			total("Deployed by a tool", "Objects that no source declares, and that bear a deployer's mark.",
				"driftd_scan_objects", `origin="deployed"`),
			total("Made by hand", "Objects that a person made.", "driftd_scan_objects", `origin="by_hand"`),
			total("Other", "Objects that controllers and the cluster made.", "driftd_scan_objects", `origin="other"`),
			number("Edited", "Objects with no manifest, in which a person wrote a field.", count("edited")).
				Thresholds(steps("green", "orange")).NoValue("-"),
			total("Kinds not listed", "Kinds that the scan may not or cannot list.", "driftd_scan_unlisted_kinds", "").
				Thresholds(steps("green", "purple")),
			objectList("Findings with no manifest", "What people made or edited, and how long ago.",
				aged("edited|undeclared"), "written", "cluster", "namespace", "kind", "name", "state", "user").
				OverrideByName("written", unit("s")),
		).
		row("History",
			graph("Objects out of sync", "By state.", "short",
				query{"sum by (state) (" + objects("drifted|missing|orphaned|unknown") + ")", "{{state}}"}).
				Decimals(0).OverrideByName("drifted", colour("orange")).OverrideByName("missing", colour("red")).
				OverrideByName("orphaned", colour("blue")).OverrideByName("unknown", colour("purple")),
			bars("Drift events", "By author, including drift that was gone before the next scrape."+noNamespaces,
				query{"sum by (manager) (" + over("$__interval", events()) + ")", "{{manager}}"}),
			ranking("Who changes things most", "Drift events in the time range. "+
				"A deployer counts when it runs ahead of the manifests, or behind."+noNamespaces,
				mostEvents("manager")),
			ranking("What changes most", "Drift events in the time range, by kind."+noNamespaces,
				mostEvents("kind")),
		).
		row("Repairs",
			bars("Repairs", "Attempts, by result."+noNamespaces,
				leaderCounts("driftd_remediations_total{"+ofKind+"}", "result")).
				OverrideByName("repaired", colour("green")).OverrideByName("no_effect", colour("yellow")).
				OverrideByName("refused", colour("orange")).OverrideByName("failed", colour("red")),
			objectList("Repairs on hold", "Objects that are paused, fought over, or cannot be repaired.",
				`max by (`+object+`, reason) (driftd_remediation_suspended{`+ofObject+`})`,
				"", "cluster", "application", "namespace", "kind", "name", "reason").Span(12),
		)
}
