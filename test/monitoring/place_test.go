package monitoring

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// rowOf selects the link to a Service in shop.
func rowOf(name string) string { return `[id="row-Service%2Fshop%2F` + name + `"]` }

// top is a script for how far down the screen an element is.
func top(selector string) string {
	return fmt.Sprintf(`Math.round(document.querySelector(%q).getBoundingClientRect().top)`, selector)
}

// services returns web-00 and those after it, in sync.
func services(count int) *report.Report {
	r := &report.Report{}
	for i := range count {
		r.Objects = append(r.Objects, inSync("Service", "shop", fmt.Sprintf("web-%02d", i)))
	}
	return r
}

func TestThePlaceStaysWhenRowsMove(t *testing.T) {
	t.Parallel()
	r := services(45)
	r.Objects = append(r.Objects, edited("zoo", 81))
	s, b := startSite(t, 0, r), startBrowser(t, harness.New(t))
	b.open(s.url)

	t.Log("The top row goes to the bottom. The page does not follow it, and a selection in another row stays.")
	b.focus(rowOf("zoo"))
	b.eval(`document.querySelector("#list tbody tr").scrollIntoView()`)
	b.eval(fmt.Sprintf(`getSelection().selectAllChildren(document.querySelector(%q).nextElementSibling)`, rowOf("web-05")))
	b.wait(`scrollY > 100`, "true")
	place := b.eval(top(rowOf("web-05")))
	s.report.Store(&report.Report{Objects: append(services(45).Objects, inSync("Service", "shop", "zoo"))})
	b.shows("#list tbody tr:last-child a", "zoo")
	b.near(top(rowOf("web-05")), place)
	b.wait(`getSelection()`, "Service in shop")

	t.Log("Nor does a row that arrives above move what is on the screen.")
	b.eval(`scrollTo(0, 1000)`)
	b.focus(rowOf("web-20"))
	place = b.eval(top(rowOf("web-20")))
	s.put(edited("api", 81))
	b.shows("#list tbody tr:first-child a", "api")
	b.near(top(rowOf("web-20")), place)

	t.Log("When the focused row leaves, its neighbour gets the focus.")
	s.remove("web-20")
	b.hasFocus(rowOf("web-19"))

	t.Log("On a phone, Back returns to the row that was opened.")
	b.resize(390, 800)
	b.focus(rowOf("web-35"))
	place = b.eval(top(rowOf("web-35")))
	b.press("Enter")
	b.visible(".detail")
	b.hasFocus("#title")
	b.eval(`history.back()`)
	b.visible("#list")
	b.hasFocus(rowOf("web-35"))
	b.near(top(rowOf("web-35")), place)
}

func TestThePlaceComesBackAfterARestart(t *testing.T) {
	t.Parallel()
	web, r := edited("web", 81), services(45)
	for i := range 20 {
		field := web.Fields[0]
		field.Path = fmt.Sprintf(".data.key%02d", i)
		web.Fields = append(web.Fields, field)
	}
	blind := inSync("Service", "shop", "web")
	blind.State, blind.Reason = report.Unknown, "Unreachable"
	s, b := startSite(t, 0, r), startBrowser(t, harness.New(t))
	s.put(web)
	const section, button = `[id="field-.data.key15"] .rule`, `[id="field-.data.key15"] [data-copy]`
	comesBack := func(disturb func(), meanwhile string) {
		t.Helper()
		before := s.report.Load()
		place, scroll := b.eval(top(button)), b.eval(`Math.round(scrollY)`)
		disturb()
		b.shows("#verdict", meanwhile)
		s.report.Store(before)
		s.starting.Store(false)
		b.hasFocus(section + "[open] [data-copy]")
		b.near(top(button), place)
		b.near(`scrollY`, scroll)
	}
	restartDriftd := func() {
		s.starting.Store(true)
		s.report.Store(&report.Report{})
	}
	for _, width := range []int{1360, 390} {
		b.resize(width, 800)
		b.open(s.url + fmt.Sprint("?object=Service/shop/web&width=", width))
		b.eval(`scrollTo(0, 600)`)
		b.click(section + " summary")
		b.focus(button)
		comesBack(restartDriftd, "driftd is starting, and has no verdict on this object yet.")
		comesBack(func() { s.put(blind) }, "Unreachable")
	}
}

func TestTheFocusStaysWithAFieldThatIsShownInFull(t *testing.T) {
	t.Parallel()
	web := edited("web", 81)
	web.Fields[0].Live = quoted(t, strings.Repeat("line\n", 300))
	s, b := startSite(t, 0, &report.Report{Objects: []*report.Object{web}}), startBrowser(t, harness.New(t))
	for _, width := range []int{1360, 390} {
		b.resize(width, 800)
		b.open(s.url + fmt.Sprint("?object=Service/shop/web&width=", width))
		b.focus(".field .more a")
		b.press("Enter")
		b.wait(`document.querySelectorAll(".sides tbody tr").length`, "300")
		b.hasFocus(".field *")
		b.wait(`(box => box.bottom > 0 && box.top < innerHeight)(document.activeElement.getBoundingClientRect())`, "true")
	}
}

func TestATallEventOpensAtItsStart(t *testing.T) {
	t.Parallel()
	web := edited("web", 81)
	web.Fields[0].Live = quoted(t, strings.Repeat("line\n", 150))
	s, b := startSite(t, 0, &report.Report{Objects: []*report.Object{web}}), startBrowser(t, harness.New(t))
	s.history.Observe(report.Change{After: web, New: web.Fields})
	for _, width := range []int{1360, 390} {
		b.resize(width, 800)
		b.open(s.url + fmt.Sprint("?view=history&width=", width))
		b.click("#list tbody tr a")
		b.hasFocus("#events [aria-current]")
		b.wait(fmt.Sprintf(`(top => top >= 0 && top < innerHeight || top)(%s)`, top("#events [aria-current]")), "true")
	}
}
