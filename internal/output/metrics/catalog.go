package metrics

import "slices"

//go:generate go test -run ^TestReferenceIsCurrent$ -update

type metricType string

const (
	gauge     metricType = "gauge"
	counter   metricType = "counter"
	histogram metricType = "histogram"
)

// metric declares one metric. The exposition and docs/reference/metrics.md both come from these.
type metric struct {
	name   string
	typ    metricType
	labels []string
	help   string
	// routed metrics also carry the object labels that Options.Labels names.
	routed bool
	// personal metrics also carry the label user, if Options.Users is set.
	personal bool
	buckets  []float64
}

func objectLabels(more ...string) []string {
	return slices.Concat([]string{"group", "kind", "namespace", "name", "application"}, more)
}

var latencyBuckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}

// Drift and repairs.
var (
	objects = &metric{
		name: "driftd_objects", typ: gauge, labels: []string{"group", "kind", "namespace", "state"},
		help: "Number of objects in each state, zeros included.",
	}
	outOfSync = &metric{
		name: "driftd_object_out_of_sync", typ: gauge,
		labels: objectLabels("state", "cause"), routed: true, personal: true,
		help: "1 for each object in any state but in_sync. The series ends once the object is in sync.",
	}
	objectInfo = &metric{
		name: "driftd_object_info", typ: gauge, labels: objectLabels("source", "manager"), routed: true,
		help: "1 for each series of driftd_object_out_of_sync, with the file that declares the object, " +
			"or the tool that made an undeclared one.",
	}
	outOfSyncSince = &metric{
		name: "driftd_object_out_of_sync_since_timestamp_seconds", typ: gauge, labels: objectLabels(), routed: true,
		help: "When driftd first saw the object out of sync. " +
			"For an edited or undeclared object, the time of the write.",
	}
	fieldDrift = &metric{
		name: "driftd_field_drift", typ: gauge,
		labels: objectLabels("path", "change", "manager"), routed: true, personal: true,
		help: "1 for each field that differs from its manifest, or that the scan found edited. " +
			"No label holds the field's value.",
	}
	fieldInRelease = &metric{
		name: "driftd_field_in_release", typ: gauge, labels: objectLabels("path"), routed: true,
		help: "1 for each field of an edited object that differs because of a release, and not because of the edit.",
	}
	driftEvents = &metric{
		name: "driftd_drift_events_total", typ: counter, labels: []string{"group", "kind", "manager"},
		help: "Times that a watched object drifted or went missing, however briefly. " +
			"One write counts once for each manager.",
	}
	remediations = &metric{
		name: "driftd_remediations_total", typ: counter, labels: []string{"group", "kind", "result"},
		help: "Attempts to repair an object.",
	}
	suspended = &metric{
		name: "driftd_remediation_suspended", typ: gauge, labels: objectLabels("reason"), routed: true,
		help: "1 for each object whose repair is on hold.",
	}
)

// What is covered, and what is let pass.
var (
	applications = &metric{
		name: "driftd_applications", typ: gauge, labels: []string{"state"},
		help: "Number of Helm releases, Flux Kustomizations and Argo CD Applications in each state. " +
			"Absent if there are none.",
	}
	applicationInfo = &metric{
		name: "driftd_application_info", typ: gauge, labels: []string{"application", "state"},
		help: "1 for each application, labelled with its state.",
	}
	applicationBehind = &metric{
		name: "driftd_application_behind", typ: gauge, labels: []string{"application"},
		help: "1 for each application whose newer revision is waiting, was refused or was rolled back. " +
			"It counts as a release.",
	}
	covered = &metric{
		name: "driftd_covered_objects", typ: gauge, labels: []string{"comparison"},
		help: "Number of objects by how they are compared: fields (with a manifest), or ownership (by the scan).",
	}
	unlistedAdditions = &metric{
		name: "driftd_unlisted_additions", typ: gauge, labels: []string{"manager"},
		help: "Number of added fields that are tolerated only because driftd does not know their manager.",
	}
	baselineAccepted = &metric{
		name: "driftd_baseline_accepted_findings", typ: gauge,
		help: "Number of findings that the baseline accepts. Needs --baseline.",
	}
	baselineStale = &metric{
		name: "driftd_baseline_stale_entries", typ: gauge,
		help: "Number of baseline entries that have expired or match nothing. Needs --baseline.",
	}
	scanObjects = &metric{
		name: "driftd_scan_objects", typ: gauge, labels: []string{"origin"},
		help: "Number of objects that the scan sees, by what made them. Needs --scan.",
	}
	scanUnlisted = &metric{
		name: "driftd_scan_unlisted_kinds", typ: gauge,
		help: "Number of kinds that the scan cannot list. Needs --scan.",
	}
)

// Notifications.
var (
	notifications = &metric{
		name: "driftd_notifications_total", typ: counter, labels: []string{"receiver", "result"},
		help: "Attempts to send a message: delivered or failed.",
	}
	notificationFailing = &metric{
		name: "driftd_notification_failing", typ: gauge, labels: []string{"receiver"},
		help: "1 if the last attempt to send to the receiver failed, else 0.",
	}
)

// The admission webhook.
var (
	admissionReviews = &metric{
		name: "driftd_admission_reviews_total", typ: counter, labels: []string{"result"},
		help: "Requests to the webhook: " +
			"recorded, ignored (such as a dry run), dropped under load, invalid, or unauthorized.",
	}
	admissionWrites = &metric{
		name: "driftd_admission_writes_total", typ: counter, labels: []string{"result"},
		help: "Watched writes that a review fitted: named, or ambiguous if the reviews of several users did.",
	}
	admissionExpiry = &metric{
		name: "driftd_admission_certificate_expiry_timestamp_seconds", typ: gauge,
		help: "When the certificate that the webhook serves expires.",
	}
)

// driftd's own health.
var (
	openErrors = &metric{
		name: "driftd_errors", typ: gauge, labels: []string{"reason"},
		help: "Number of problems that are open now, as in the report.",
	}
	watchHealthy = &metric{
		name: "driftd_watch_healthy", typ: gauge, labels: []string{"group", "kind"},
		help: "1 if driftd can see every declared object of the kind, else 0.",
	}
	ready = &metric{
		name: "driftd_ready", typ: gauge,
		help: "1 once every declared object has had a verdict. Until then the counts are partial.",
	}
	leader = &metric{
		name: "driftd_leader", typ: gauge,
		help: "1 if this replica is the one that may write, else 0. Without leader election it is always 1.",
	}
	buildInfo = &metric{
		name: "driftd_build_info", typ: gauge, labels: []string{"version", "commit", "goversion"},
		help: "1, labelled with the build.",
	}
	manifestErrors = &metric{
		name: "driftd_manifest_load_errors", typ: gauge,
		help: "Number of files and documents that cannot be loaded now.",
	}
	manifestLoaded = &metric{
		name: "driftd_manifest_last_load_timestamp_seconds", typ: gauge,
		help: "When the manifests last loaded without an error, or 0 if they never have. " +
			"They load only when they change.",
	}
	manifestRevision = &metric{
		name: "driftd_manifest_revision_info", typ: gauge, labels: []string{"revision"},
		help: "1, labelled with the commit that the manifests came from. The label is empty if that is not known.",
	}
	verdictLatency = &metric{
		name: "driftd_verdict_latency_seconds", typ: histogram, buckets: latencyBuckets,
		help: "Time from the arrival of a watch event to its verdict.",
	}
	seriesCut = &metric{
		name: "driftd_series_cut", typ: gauge, labels: []string{"metric"},
		help: "Number of series that a cap kept out of this scrape, or folded into the label value (other).",
	}
	eventsFolded = &metric{
		name: "driftd_drift_events_folded_total", typ: counter,
		help: "Drift events that were counted under the manager (other) because of the cap on managers.",
	}
)

// client-go's metrics, under the names that Kubernetes' own components give them.
var (
	requests = &metric{
		name: "rest_client_requests_total", typ: counter, labels: []string{"code", "method", "host"},
		help: "Requests to the API server, by status code. The code is <error> if there was no answer.",
	}
	requestRetries = &metric{
		name: "rest_client_request_retries_total", typ: counter, labels: []string{"code", "verb", "host"},
		help: "Requests that client-go sent again, by the status code that made it do so.",
	}
	requestDuration = &metric{
		name: "rest_client_request_duration_seconds", typ: histogram,
		labels: []string{"verb", "host"}, buckets: latencyBuckets,
		help: "Duration of requests to the API server, watches and other streams excepted.",
	}
	throttleDuration = &metric{
		name: "rest_client_rate_limiter_duration_seconds", typ: histogram,
		labels: []string{"verb", "host"}, buckets: latencyBuckets,
		help: "Time that requests waited for the client's own rate limit.",
	}
	queueDepth = &metric{
		name: "workqueue_depth", typ: gauge, labels: []string{"name"},
		help: "Number of items that wait in the queue.",
	}
	queueAdds = &metric{
		name: "workqueue_adds_total", typ: counter, labels: []string{"name"},
		help: "Items added to the queue.",
	}
	queueRetries = &metric{
		name: "workqueue_retries_total", typ: counter, labels: []string{"name"},
		help: "Items added to the queue with a delay.",
	}
	queueWait = &metric{
		name: "workqueue_queue_duration_seconds", typ: histogram, labels: []string{"name"}, buckets: latencyBuckets,
		help: "Time that items waited in the queue.",
	}
	queueWork = &metric{
		name: "workqueue_work_duration_seconds", typ: histogram, labels: []string{"name"}, buckets: latencyBuckets,
		help: "Time taken to process an item.",
	}
	queueUnfinished = &metric{
		name: "workqueue_unfinished_work_seconds", typ: gauge, labels: []string{"name"},
		help: "Time spent so far on all the items in progress.",
	}
	queueLongest = &metric{
		name: "workqueue_longest_running_processor_seconds", typ: gauge, labels: []string{"name"},
		help: "Time spent so far on the oldest item in progress.",
	}
)

// section is a heading of the reference, and the metrics under it.
type section struct {
	title   string
	metrics []*metric
}

var catalog = []section{
	{"Drift and repairs", []*metric{
		objects, outOfSync, objectInfo, outOfSyncSince,
		fieldDrift, fieldInRelease, driftEvents, remediations, suspended,
	}},
	{"Coverage", []*metric{
		applications, applicationInfo, applicationBehind, covered,
		unlistedAdditions, baselineAccepted, baselineStale, scanObjects, scanUnlisted,
	}},
	{"Notifications", []*metric{notifications, notificationFailing}},
	{"The admission webhook", []*metric{admissionReviews, admissionWrites, admissionExpiry}},
	{"driftd's own health", []*metric{
		openErrors, watchHealthy, ready, leader, buildInfo, manifestErrors, manifestLoaded, manifestRevision,
		verdictLatency, seriesCut, eventsFolded,
	}},
	{"API client and work queues", []*metric{
		requests, requestRetries, requestDuration, throttleDuration,
		queueDepth, queueAdds, queueRetries, queueWait, queueWork, queueUnfinished, queueLongest,
	}},
}
