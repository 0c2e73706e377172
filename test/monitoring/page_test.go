package monitoring

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

const (
	rowNames = "#list tbody a"
	rowCount = `document.querySelectorAll("#list tbody tr").length`
)

func TestStatusPage(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	b := startBrowser(t, e)
	const markup = `<script>window.ran = 1</script><img src=x onerror="window.ran = 1">`
	documents := []string{service, "apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: hunter2}\n"}
	for i := range 60 {
		documents = append(documents, configMap(fmt.Sprintf("config-%02d", i), "plain"))
	}
	for _, document := range documents {
		e.Apply("helm", document)
	}
	e.Declare("shop.yaml", documents...)
	d := e.Daemon(e.Reader, "manifests")
	b.open("http://" + d.StatusAddress)
	b.eval(`window.neverReloaded = true`)
	b.shows("#counts b", "62|62|0|0|0|0")

	t.Log("It pages.")
	b.wait(rowCount, "50")
	b.click("#next")
	b.shows(".pager span", "51–62 of 62")
	b.wait(rowCount, "12")
	b.eval(`history.back()`)
	b.shows(".pager span", "1–50 of 62")

	t.Log("It updates by itself, with edits first and errors on top.")
	e.Patch("Service/web", "rancher", targetPortEdit)
	e.Patch("ConfigMap/config-59", "k9s", fmt.Sprintf(`{"data":{"value":%q}}`, markup+"\n\u202e"))
	e.Patch("Secret/db", "k9s", `{"stringData":{"password":"swordfish"}}`)
	e.Declare("broken.yaml", "kind: ConfigMap\nmetadata: {name: [never closed\n")
	b.shows("#counts b", "62|59|3|0|0|0")
	b.shows("#list tbody tr:nth-child(-n+3) a", "config-59|db|web")
	b.wait(`document.querySelector("#problems code")?.innerText.split(":")[0]`, "broken.yaml")
	b.wait(`document.title`, "(3) driftd")

	t.Log("Text from the cluster stays text, and a Secret's stays away.")
	b.click(rowNames)
	b.shows(".detail > .field td:last-child", markup+`|\u202e`)
	b.wait(`window.ran + " " + document.querySelectorAll("main script, main img").length`, "undefined 0")
	b.click("#list tbody tr:nth-child(2) td:last-child")
	b.shows(".detail > .field h4", ".data.password")
	b.wait(`/hunter2|swordfish|aHVudGVy|c3dvcmRm/.test(document.documentElement.outerHTML)`, "false")

	t.Log("It filters and searches.")
	b.click("#state-drifted")
	b.shows(rowNames, "config-59|db|web")
	b.choose("#kind", "ConfigMap")
	b.shows(rowNames, "config-59")
	b.choose("#kind", "")
	b.shows(rowNames, "config-59|db|web")
	b.search("Rancher")
	b.shows(rowNames, "web")
	b.wait(`location.search`, "?state=drifted&q=Rancher")
	b.shows(".detail > .field td, .detail > .field p b", "rancher|8080|8081")

	t.Log("Two ignore rules can be pasted into one file, and one stays open through an update.")
	config := "ignore:\n"
	for _, found := range [][2]string{{"secret/db", "db"}, {"rancher", "web"}} {
		b.search(found[0])
		b.shows(rowNames, found[1])
		b.click(".rule summary")
		b.click(".rule [data-copy]")
		b.shows(".rule [data-copy]", "Copied")
		config += b.eval(`navigator.clipboard.readText()`)
	}
	e.Write("driftd.yaml", config)
	got := harness.States(e.Check("--config=driftd.yaml"))
	if got["Service/web"] != report.InSync || got["Secret/db"] != report.InSync || got["ConfigMap/config-59"] != report.Drifted {
		t.Errorf("with the rules: %v", got)
	}
	e.Patch("Service/web", "rancher", strings.Replace(targetPortEdit, "8081", "8082", 1))
	b.shows(".detail > .field td", "8080|8082")
	b.wait(`document.querySelector(".rule").open`, "true")

	t.Log("History explains an edit that is gone.")
	e.Apply("helm", service)
	b.shows(rowNames, "")
	b.click("#view-history")
	b.shows(rowNames, "web|web|web")
	b.click("#list tbody tr:nth-child(3) a")
	b.shows("#events .badge", "release|released|changed|drifted")
	b.shows("#events td", "8080|8081")
	b.click("#events li:nth-child(3) a")
	b.shows("#events td", "8081|8082")

	t.Log("It has two themes, fits a phone, and loads nothing from outside.")
	const background = `getComputedStyle(document.body).backgroundColor.match(/\d+/)[0] > 128`
	b.prefer("light")
	b.wait(background, "true")
	b.prefer("dark")
	b.wait(background, "false")
	b.resize(390, 800)
	b.wait(`document.documentElement.scrollWidth <= innerWidth`, "true")
	b.wait(`performance.getEntriesByType("resource").every(r => r.name.startsWith(location.origin))`, "true")

	t.Log("It says when driftd hangs, and when it has gone.")
	b.click("h1 a")
	b.click(`#list a[href*="config-59"][href$="#title"]`)
	b.hasFocus("#title")
	b.click(".rule summary")
	b.focus(".rule [data-copy]")
	must(t, syscall.Kill(d.Pid(), syscall.SIGSTOP))
	b.shows("#connection", "not updating")
	b.wait(`/was current \d+ s ago/.test(document.querySelector("#outdated").innerText)`, "true")
	must(t, syscall.Kill(d.Pid(), syscall.SIGCONT))
	b.shows("#connection", "live")
	d.Stop()
	b.shows("#connection", "not updating")

	t.Log("When driftd is back, so is the place.")
	e.Start(e.Reader, "run", "manifests", "--listen=", "--status-listen="+d.StatusAddress).Says("msg=ready")
	b.shows("#connection", "live")
	b.hasFocus(".rule[open] [data-copy]")
	b.wait(`window.neverReloaded`, "true")
}
