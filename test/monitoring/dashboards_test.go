package monitoring

import (
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/test/harness"
)

type dashboard struct {
	Templating struct {
		List []struct{ Name, Type, Query string }
	}
	Panels []panel
}

type panel struct {
	Title, Type string
	Targets     []struct{ Expr string }
	FieldConfig struct {
		Defaults struct {
			Thresholds struct{ Steps []struct{ Color string } }
		}
		Overrides []struct {
			Properties []struct {
				ID    string
				Value json.RawMessage
			}
		}
	}
}

const driftBoard, healthBoard = "dashboards/driftd-drift.json", "dashboards/driftd-health.json"

func findPanel(t *testing.T, file, title string) panel {
	t.Helper()
	panels := decode[dashboard](t, file).Panels
	i := slices.IndexFunc(panels, func(p panel) bool { return p.Title == title && p.Type != "row" })
	if i < 0 {
		t.Fatalf("%s has no panel %q", file, title)
	}
	return panels[i]
}

// link returns the address that a table's cell links to, in the row of a sample.
func (p panel) link(t *testing.T, row sample) string {
	var links []struct{ URL string }
	for _, override := range p.FieldConfig.Overrides {
		for _, property := range override.Properties {
			if property.ID == "links" {
				must(t, json.Unmarshal(property.Value, &links))
			}
		}
	}
	if len(links) != 1 {
		t.Fatalf("%s has the links %v", p.Title, links)
	}
	address := links[0].URL
	for label, value := range row.Metric {
		field := "${__data.fields." + label
		address = strings.NewReplacer(field+":raw}", value, field+":percentencode}", url.QueryEscape(value)).Replace(address)
	}
	return address
}

// atAll does what Grafana does with every variable at All.
var atAll = strings.NewReplacer("$cluster", ".*", "$namespace", ".*", "$kind", ".*", "$application", ".*").Replace

// interpolate shows the last ten minutes. It reads counters every two seconds, since a test cannot wait for a minute to end.
func interpolate(expr string) string {
	return strings.NewReplacer("$__rate_interval", "10m", "$__interval", "10m", "$__range", "10m",
		"[1m]", "[2s]", ":1m]", ":2s]", "offset 1m)", "offset 2s)").Replace(atAll(expr))
}

// panelQueries returns the last query of each panel, by title.
func panelQueries(t *testing.T, file string) map[string]string {
	queries := map[string]string{}
	for _, panel := range decode[dashboard](t, file).Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = interpolate(target.Expr)
		}
	}
	return queries
}

func (p *prometheus) waitEveryPanel(file string) {
	p.t.Helper()
	board := decode[dashboard](p.t, file)
	var variables []string
	for _, v := range board.Templating.List {
		variables = append(variables, v.Name)
		if v.Type == "query" {
			series := strings.TrimSuffix(strings.TrimPrefix(v.Query, "label_values("), ", "+v.Name+")")
			p.wait("group("+interpolate(series)+")", 1)
		}
	}
	if got := strings.Join(variables, " "); !strings.HasPrefix(got, "datasource cluster namespace kind") {
		p.t.Errorf("%s has the variables %s", file, got)
	}
	for _, panel := range board.Panels {
		if len(panel.Targets) == 0 && panel.Type != "row" {
			p.t.Errorf("%s has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			harness.Eventually(p.t, func() error {
				if samples, err := p.query(interpolate(target.Expr)); len(samples) == 0 {
					return fmt.Errorf("%s has no data (%w): %s", panel.Title, err, target.Expr)
				}
				return nil
			})
		}
	}
}

// waitRows waits until a query gives these rows, each as the values of some labels.
func (p *prometheus) waitRows(expr string, labels []string, want ...string) (rows []sample) {
	p.t.Helper()
	harness.EventuallyEqual(p.t, expr, want, func() (got []string) {
		rows, _ = p.query(interpolate(expr)) // a failure shows as no rows
		for _, row := range rows {
			var values []string
			for _, label := range labels {
				values = append(values, row.Metric[label])
			}
			got = append(got, strings.Join(values, " "))
		}
		slices.Sort(got)
		return got
	})
	return rows
}

// checkTables reads the tables of TestEveryAlertFires' installations, and follows their links.
func (p *prometheus) checkTables(watching *harness.Daemon, namespace string) {
	t := p.t
	of := func(cluster string, table panel) string {
		return strings.ReplaceAll(table.Targets[0].Expr, "$cluster", cluster)
	}
	replicas := findPanel(t, healthBoard, "Replicas")
	p.waitRows(of("watching|misconfigured", replicas), []string{"cluster", "role"}, "misconfigured standby", "watching leader")
	p.waitRows(of("watching", replicas), []string{"replica"}, watching.Address)

	applications := findPanel(t, driftBoard, "Applications")
	p.waitRows(of("watching|unheard", applications), []string{"cluster", "revision"}, "unheard behind", "watching ")
	p.wait(panelQueries(t, driftBoard)["Behind"], 1)
	p.wait(panelQueries(t, healthBoard)["Failing receivers"], 1)

	clusters := findPanel(t, driftBoard, "Clusters")
	for _, column := range clusters.Targets {
		p.wait(`count(count by (cluster) (`+interpolate(column.Expr)+`) > 1) or vector(0)`, 0)
	}
	p.waitRows(clusters.Targets[0].Expr, []string{"cluster"}, "misconfigured", "repairing", "unheard", "watching", "wrong-folder")

	for title, want := range map[string]string{
		"Out of sync":               `data-object="Deployment.apps/` + namespace + `/web"`,
		"Drifted fields":            `id="field-.spec.replicas"`,
		"Findings with no manifest": `data-object="ConfigMap/` + namespace + `/new"`,
		"Applications":              `id="row-` + url.QueryEscape("helm:"+namespace+"/shop"),
	} {
		table := findPanel(t, driftBoard, title)
		rows, err := p.query(interpolate(of("watching", table)))
		must(t, err)
		var pages string
		for _, row := range rows {
			path, _ := strings.CutPrefix(table.link(t, row), "http://"+watching.StatusAddress)
			pages += watching.Page(path)
		}
		if !strings.Contains(pages, want) || strings.Contains(pages, "not in the report") {
			t.Errorf("%s: the links of %s do not all open an object, or none has %s", title, rows, want)
		}
	}
}

func TestNoDataHasNoColour(t *testing.T) {
	t.Parallel()
	for _, file := range []string{driftBoard, healthBoard} {
		for _, p := range decode[dashboard](t, file).Panels {
			// Grafana paints "No data" as the lowest step.
			if steps := p.FieldConfig.Defaults.Thresholds.Steps; p.Type == "stat" && steps[0].Color != "text" {
				t.Errorf("%s is %s without data", p.Title, steps[0].Color)
			}
		}
	}
}

// TestEveryRangeCountsTheSameEvents has a pod replaced every three hours, each of which saw two edits and repaired them.
func TestEveryRangeCountsTheSameEvents(t *testing.T) {
	t.Parallel()
	const pods, life = 16, 180 // minutes
	e := harness.New(t)
	end := time.Now().Truncate(24 * time.Hour).Add(-24 * time.Hour)
	var data strings.Builder
	for minute := range pods * life {
		pod, age := minute/life, minute%life
		at := end.Add(time.Duration(minute-pods*life) * time.Minute).Unix()
		count := min(age/10, 1) + age/(life-1) // after ten minutes, and in the last
		write := func(series string, value int64) {
			fmt.Fprintf(&data, "%sjob=\"driftd\",instance=\"pod-%d\"} %d %d\n", series, pod, value, at)
		}
		write("driftd_build_info{", 1)
		write("process_start_time_seconds{", at-int64(60*age))
		write(`driftd_drift_events_total{kind="Service",manager="k9s",`, int64(count))
		write(`driftd_remediations_total{kind="Service",result="repaired",`, int64(count))
	}
	e.Write("past.txt", data.String()+"# EOF\n")
	e.Spawn(e.Command(harness.Identity{}, harness.Program(t, "promtool"),
		"tsdb", "create-blocks-from", "openmetrics", "--max-block-duration=162h", "past.txt", "tsdb")).Exits(0)
	p := startPrometheus(t, e)
	for _, c := range []struct {
		timeRange string
		step      time.Duration
	}{{"5d", 10 * time.Minute}, {"7d", time.Hour}, {"30d", 12 * time.Hour}} {
		step := fmt.Sprint(c.step.Minutes(), "m")
		query := func(title string) string {
			expr := atAll(findPanel(t, driftBoard, title).Targets[0].Expr)
			return strings.NewReplacer("$__range", c.timeRange, "$__interval", step).Replace(expr)
		}
		p.wait(query("Who changes things most"), 2*pods)
		for _, title := range []string{"Drift events", "Repairs"} {
			p.wait("sum_over_time(("+query(title)+")["+c.timeRange+":"+step+"])", 2*pods)
		}
	}
}
