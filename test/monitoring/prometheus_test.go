package monitoring

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

type prometheus struct {
	t       *testing.T
	address string
}

type sample struct {
	Metric map[string]string
	Value  [2]json.RawMessage
}

func (s sample) value() float64 {
	value, err := strconv.ParseFloat(strings.Trim(string(s.Value[1]), `"`), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// startPrometheus scrapes as the ServiceMonitor does, and loads the shipped rules without their delays.
// Each target is an entry of static_configs.
func startPrometheus(t *testing.T, e *harness.Env, targets ...string) *prometheus {
	config := `
global: {scrape_interval: 1s, evaluation_interval: 250ms}
rule_files: [rules.yaml]
scrape_configs:
  - job_name: driftd
    honor_labels: true
    static_configs:
`
	for _, target := range targets {
		config += "      - " + target + "\n"
	}
	e.Write("prometheus.yaml", config)
	e.Write("rules.yaml", regexp.MustCompile(`(?m)^ +(keep_firing_)?for: .*\n`).ReplaceAllString(read(t, "deploy/alerts/rules.yaml"), ""))
	p := &prometheus{t, e.Address()}
	e.Spawn(e.Command(harness.Identity{}, harness.Program(t, "prometheus"),
		"--config.file=prometheus.yaml", "--storage.tsdb.path=tsdb", "--web.listen-address="+p.address))
	p.wait(`count(up == 1) or vector(0)`, float64(len(targets)))
	return p
}

func target(address, labels string) string {
	return fmt.Sprintf("{targets: [%q], labels: {namespace: driftd, %s}}", address, labels)
}

func (p *prometheus) get(path string, query url.Values, data any) error {
	response, err := http.Get("http://" + p.address + path + "?" + query.Encode())
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	answer := struct {
		Error string
		Data  any
	}{Data: data}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return err
	}
	if answer.Error != "" {
		p.t.Fatalf("%v: %s", query, answer.Error)
	}
	return nil
}

// query leaves out samples that are not a number, which no panel can show.
func (p *prometheus) query(expr string) ([]sample, error) {
	var data struct{ Result []sample }
	err := p.get("/api/v1/query", url.Values{"query": {expr}}, &data)
	return slices.DeleteFunc(data.Result, func(s sample) bool { return math.IsNaN(s.value()) }), err
}

// wait waits until expr gives one sample, of this value.
func (p *prometheus) wait(expr string, want float64) {
	p.t.Helper()
	harness.Eventually(p.t, func() error {
		if samples, err := p.query(expr); err != nil || len(samples) != 1 || samples[0].value() != want {
			return fmt.Errorf("%s: want %v, got %s (%w)", expr, want, samples, err)
		}
		return nil
	})
}

type alert struct {
	State               string
	Labels, Annotations map[string]string
}

func (p *prometheus) firing(name string) []alert {
	p.t.Helper()
	var data struct{ Alerts []alert }
	must(p.t, p.get("/api/v1/alerts", nil, &data))
	return slices.DeleteFunc(data.Alerts, func(a alert) bool { return a.Labels["alertname"] != name || a.State != "firing" })
}

// waitAlerts waits until the alerts of one name are exactly those with these summaries.
func (p *prometheus) waitAlerts(name string, summaries ...string) {
	p.t.Helper()
	harness.EventuallyEqual(p.t, name, summaries, func() (got []string) {
		for _, a := range p.firing(name) {
			got = append(got, a.Annotations["summary"])
		}
		slices.Sort(got)
		return got
	})
}

// editedRule returns the expression of DriftdObjectEdited, to ask without waiting for an evaluation.
func editedRule(t *testing.T) string {
	return regexp.MustCompile(`(?s)alert: DriftdObjectEdited\s+expr: \|(.*?)\n +for:`).FindStringSubmatch(read(t, "deploy/alerts/rules.yaml"))[1]
}

func TestPrometheusFollowsADriftAndARepair(t *testing.T) {
	t.Parallel()
	harness.Program(t, "prometheus")
	e := harness.New(t)
	role := "apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: " + e.Namespace + "}\n"
	e.Deploy("shop.yaml", service, configMap("flags", "on"), role)
	// Two replicas, of which one repairs.
	leader := e.Daemon(e.Admin, "manifests", "--metric-labels=team", "--remediate=edits", "--grace=0s")
	follower := e.Daemon(e.Reader, "manifests", "--metric-labels=team")
	p := startPrometheus(t, e, target(leader.Address, "pod: a"), target(follower.Address, "pod: b"))
	p.wait(`absent(ALERTS{alertname!="DriftdDown"})`, 1)
	p.waitAlerts("DriftdDown")

	t.Log("An edit that is repaired between two scrapes is counted, though it is the first.")
	e.Patch("ConfigMap/flags", "k9s", `{"data":{"value":"off"}}`)
	p.wait(`count(increase(driftd_drift_events_total{manager="k9s"}[10m]) > 0)`, 2)
	p.wait(`count(increase(driftd_remediations_total{result="repaired"}[10m]) > 0)`, 1)

	t.Log("An edit that stays fires one alert, with its author and team.")
	e.Driftd(e.Admin, "pause", "Service/web", "--for=1h", "--reason=a test").Exits(0)
	harness.Eventually(t, func() error { // a repair may still win the race with the pause
		e.Patch("Service/web", "rancher", targetPortEdit)
		if _, found := leader.Metric("driftd_remediation_suspended", "reason=paused"); !found {
			return fmt.Errorf("not paused")
		}
		return nil
	})
	p.wait(`count(driftd_field_drift{name="web"})`, 2)
	p.waitAlerts("DriftdObjectEdited", `rancher changed .spec.ports[port=80,protocol="TCP"].targetPort on Service `+e.Namespace+"/web")
	p.wait(`ALERTS{alertname="DriftdObjectEdited", label_team="checkout"}`, 1)

	t.Log("So do a deletion, a kind that is not served, and a broken file.")
	e.Delete("ClusterRole/" + e.Namespace)
	e.Declare("widget.yaml", "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: w}\n")
	e.Declare("broken.yaml", "kind: ConfigMap\nmetadata: {name: [never closed\n")
	p.waitAlerts("DriftdObjectMissing", "ClusterRole "+e.Namespace+" is declared, but not in the cluster")
	p.waitAlerts("DriftdBlind", "driftd cannot see all that it should watch")
	p.waitAlerts("DriftdManifestsNotLoading", "driftd cannot load some of its manifests")

	t.Log("Two replicas double nothing on the dashboards.")
	drift, health := panelQueries(t, driftBoard), panelQueries(t, healthBoard)
	for title, want := range map[string]float64{"Objects": 4, "In sync": 0.25, "Drifted": 1, "Missing": 1, "Unknown": 1, "Drifted fields": 1} {
		p.wait(drift[title], want)
	}
	p.wait(drift["Who changes things most"]+` and on (manager) driftd_drift_events_total{manager="k9s"}`, 1)
	p.wait(health["Manifest errors"], 1)
	p.wait(health["Ready replicas"], 2)
	p.wait(`count(count by (replica) (`+health["Memory"]+`) and on (replica) label_replace(up, "replica", "$1", "pod", "(.*)"))`, 2)

	t.Log("A release of the edited object adds no alert.")
	e.Declare("shop.yaml", strings.Replace(service, "team: checkout", "team: checkout, version: v2", 1), configMap("flags", "on"), role)
	p.wait(`count(driftd_field_in_release{name="web", path=".metadata.labels.version"})`, 2)
	p.wait(`count(driftd_field_drift{name="web"})`, 4)
	p.wait(`count(`+editedRule(t)+`)`, 1)

	t.Log("The repair ends the alert.")
	e.Driftd(e.Admin, "resume", "Service/web").Exits(0)
	e.Declare("shop.yaml", service, configMap("flags", "on"), role)
	follower.WaitState("Service/web", report.InSync)
	p.waitAlerts("DriftdObjectEdited")

	leader.Stop()
	follower.Stop()
	p.waitAlerts("DriftdDown", "No replica of driftd is being scraped")
}
