package monitoring

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

func TestWhatThePageSaysIsClear(t *testing.T) {
	t.Parallel()
	until := time.Now().Add(150 * time.Minute).UTC().Truncate(time.Second)
	web := edited("web", 81)
	web.APIVersion, web.Kind, web.Application = "apps/v1", "Deployment", "flux:ops/shop"
	web.Fields[0].Desired, web.Fields[0].Live = quoted(t, "paypal.com\nend\n"), quoted(t, "p\u0430ypal.com\nend\n\n")
	web.Fields[0].User = "system:serviceaccount:continuous:deployer"
	web.Remediation = &report.Remediation{Suspended: "paused", Message: "paused until " + until.Format(time.RFC3339), Until: until}
	web.Tolerated = []report.Tolerated{{Path: ".data.a", Reason: "a test, until " + until.Format(time.RFC3339), Accepted: true}}
	core, knative := inSync("Service", "shop", "web"), inSync("Service", "shop", "web")
	core.Application, knative.APIVersion = web.Application, "serving.knative.dev/v1"
	const broken = "unmarshal errors:\n  line 3: bad"
	s, b := startSite(t, 0, &report.Report{
		Objects: []*report.Object{web, core, knative},
		Errors:  []report.Error{{Reason: "Invalid", Message: broken, Source: "db.yaml:3", Application: "flux:ops/db"}},
		Applications: []report.Application{
			{Name: "flux:ops/db", State: report.Failed, Reason: broken},
			{Name: "flux:ops/late", State: report.Covered, Behind: "BuildFailed"},
			{Name: "flux:ops/shop", State: report.Covered, Objects: 2},
		},
	}), startBrowser(t, harness.New(t))
	b.open(s.url)

	t.Log("Messages keep their lines, and their deadlines read as other times do.")
	b.shows(".errors .message", broken)
	b.shows("#repair, #tolerated small", "Repair on hold: paused until 2 h from now|a test, until 2 h from now")

	t.Log("A look-alike character and a blank line can be seen.")
	b.shows(".sides small", "\u0430 is U+0430")
	b.wait(`getComputedStyle(document.querySelector(".sides tbody tr:last-child td:last-child"), "::after").content`, `"blank line"`)

	t.Log("An address that does not fit breaks only after its punctuation.")
	b.wait(`(cell => {
		const lines = node => (range => (range.selectNode(node), [...range.getClientRects()].map(r => r.top)))(new Range());
		const parts = [...cell.childNodes].filter(node => /:|deployer/.test(node.data)).map(lines);
		return parts[0][0] < parts.at(-1)[0] && parts.slice(0, -1).every(tops => tops.length === 1);
	})(document.querySelector("#list tbody td:nth-child(3)"))`, "true")

	t.Log("Two kinds of one name differ, and kubectl's names find an object.")
	const kinds = "#list tbody small"
	b.shows(kinds, "Deployment in shop|Service in shop|Service.serving.knative.dev in shop")
	for _, c := range [][2]string{
		{"deployments", "Deployment in shop"},
		{"svc/web", "Service in shop|Service.serving.knative.dev in shop"},
		{"Deployment.apps/shop/web", "Deployment in shop"},
	} {
		b.search(c[0])
		b.shows(kinds, c[1])
	}

	t.Log("An application shows its error's file, that it is behind, and its drift under any filter.")
	b.open(s.url + "?view=applications")
	b.shows("#list .badge, #list .message", "error|db.yaml:3: "+broken+"|1 drifted|behind|BuildFailed")
	b.choose("#kind", "Service")
	b.shows(rowNames+", #list .badge", "flux:ops/shop|1 drifted")
}

func quoted(t *testing.T, text string) json.RawMessage {
	raw, err := json.Marshal(text)
	must(t, err)
	return raw
}
