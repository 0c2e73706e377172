package metrics

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/report"
)

func TestOptionalSeriesAreAbsentUnlessAskedFor(t *testing.T) {
	web := drifted("shop", "web", report.Edit, "kubectl-edit")
	web.User, web.Fields[0].User = "ada", "ada"
	got := newFixture(t, Options{Limits: DefaultLimits()}, web).scrape("")
	if found := regexp.MustCompile(`.*(user=|ada"|driftd_(application|scan|baseline|admission)|state="(edited|undeclared)").*`).FindAllString(got, -1); found != nil {
		t.Errorf("got %q", found)
	}
}

func TestAnAlertCanNameTheApplicationFileAndUser(t *testing.T) {
	web := drifted("shop", "web", report.Edit, "kubectl-edit")
	web.Application, web.Source, web.Fields[0].User = "helm:shop/web", "templates/v2:12", "ada"
	gone := &report.Object{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "db", State: report.Missing, Cause: report.Edit, User: "grace"}
	f := newFixture(t, Options{Limits: DefaultLimits(), Users: true}, gone, web)
	f.expect(f.scrape(""),
		`driftd_object_info{application="helm:shop/web",group="",kind="Service",manager="",name="web",namespace="shop",source="templates/v2"} 1`,
		`driftd_field_drift{application="helm:shop/web",change="modified",group="",kind="Service",manager="kubectl-edit",name="web",namespace="shop",path=".f0",user="ada"} 1`,
		`driftd_object_out_of_sync{application="",cause="edit",group="",kind="Secret",name="db",namespace="shop",state="missing",user="grace"} 1`,
	)
}

func TestCoverage(t *testing.T) {
	web := &report.Object{APIVersion: "v1", Kind: "Service", Name: "web", State: report.InSync, Tolerated: []report.Tolerated{
		{Manager: "mesh", Unlisted: true}, {Manager: "mesh", Unlisted: true}, {Manager: "kubelet"},
	}}
	f := newFixture(t, Options{Limits: Limits{Objects: 1, Managers: 5}}, web)
	f.report.Applications = []report.Application{{Name: "flux:a/a", State: report.Covered}, {Name: "helm:b/b", State: report.Failed}}
	f.report.Baseline = &report.Baseline{Accepted: 3, Stale: []string{"one"}}
	f.report.Coverage = &report.Coverage{Declared: 1, ByHand: 2, Unlisted: []string{"secrets"}}
	f.expect(f.scrape(""),
		`driftd_applications{state="covered"} 1`, `driftd_applications{state="uncovered"} 0`, `driftd_applications{state="error"} 1`,
		`driftd_application_info{application="helm:b/b",state="error"} 1`, `driftd_series_cut{metric="driftd_application_info"} 1`,
		`driftd_unlisted_additions{manager="mesh"} 2`, `driftd_baseline_accepted_findings 3`, `driftd_baseline_stale_entries 1`,
		`driftd_scan_objects{origin="by_hand"} 2`, `driftd_scan_objects{origin="other"} 0`, `driftd_scan_unlisted_kinds 1`,
		`driftd_objects{group="",kind="Service",namespace="",state="undeclared"} 0`,
	)
}

func TestOldScanFindingsCrowdOutNothing(t *testing.T) {
	f := newFixture(t, Options{Limits: Limits{Objects: 1}}, drifted("shop", "released", report.Release))
	f.report.Coverage = &report.Coverage{}
	for i := range 5 {
		f.report.Objects = append(f.report.Objects,
			&report.Object{APIVersion: "v1", Kind: "Service", Name: fmt.Sprint("made-", i), State: report.Undeclared, Since: time.Unix(int64(i+1), 0)})
	}
	got := series(f.scrape(""), outOfSync.name)
	if all := strings.Join(got, "\n"); len(got) != 2 || !strings.Contains(all, `"released"`) || !strings.Contains(all, `"made-4"`) {
		t.Errorf("want the declared object and the newest finding, got\n%s", all)
	}
}
