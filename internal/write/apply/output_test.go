package apply

import (
	"strings"
	"testing"
)

func TestStatusLineStaysBeneathTheResultsOnATerminal(t *testing.T) {
	var screen strings.Builder
	o := &output{results: &screen, progress: &screen, width: 12}
	o.status("applying: 1 of 200")
	o.result("web \x1b[2Jcreated")
	o.status("")
	const erase = "\r\x1b[K"
	if want := erase + "applying: 1" + erase + `web \x1b[2Jcreated` + "\n" + erase + "applying: 1" + erase; screen.String() != want {
		t.Errorf("got %q, want %q", screen.String(), want)
	}
}

func TestStatusLineStaysOutOfALog(t *testing.T) {
	var log strings.Builder
	newOutput(&log, &log).status("applying")
	if log.Len() > 0 {
		t.Errorf("got %q", log.String())
	}
}

func TestAnUndecodablePatchIsExplainedWithoutTheObject(t *testing.T) {
	const cause = "json: cannot unmarshal bool into Go struct field ObjectMeta.metadata.labels of type string"
	if got := withoutEchoedObject(` "" is invalid: patch: Invalid value: "{\"labels\":{\"tier\": true}}": ` + cause); got != cause {
		t.Errorf("got %q, want %q", got, cause)
	}
}
