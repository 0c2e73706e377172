// Package history tests the stream of events, its database and the audit log, on a real API server.
package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/controlplane"
	"github.com/driftd/driftd/test/harness"
)

func TestMain(m *testing.M) { os.Exit(harness.Main(m, controlplane.Options{})) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configMap(name, colour string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {colour: %s}}`, name, colour)
}

// waitStory waits until `driftd history` tells this of a ConfigMap. It leaves out gaps, and the drift of a release under way.
func waitStory(t *testing.T, e *harness.Env, d *harness.Daemon, name string, want ...string) {
	t.Helper()
	harness.EventuallyEqual(t, "the history of "+name, want, func() (story []string) {
		var page history.Page
		must(t, json.Unmarshal([]byte(e.Driftd(e.Reader, "history", d.StatusAddress, "cm/"+name, "-o", "json").Exits(0).Stdout()), &page))
		for _, event := range page.Events {
			if event.Type == history.Gap || event.Cause == "release" && event.Type != history.Release {
				continue
			}
			// The release's record and the deletion come by different watches, in either order.
			action := strings.Replace(string(event.Action), "removed", "deleted", 1)
			words := []string{string(event.Type), action, string(event.Ending), event.Reason}
			if event.Type == history.Release {
				words = append(words, event.Revision)
			}
			for _, f := range event.Fields {
				words = append(words, string(f.Before)+">"+string(f.After))
			}
			story = append(story, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
		}
		return story
	})
}

func TestAReleaseAddsChangesAndDeletes(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Release(harness.Helm, configMap("kept", "blue"), configMap("old", "blue"))
	d := e.Daemon(e.Reader, "--helm-releases="+e.Namespace+"/*")
	e.Release(harness.Helm, configMap("kept", "green"), configMap("new", "blue"))
	waitStory(t, e, d, "kept", `release updated 2 "blue">"green"`)
	waitStory(t, e, d, "new", "release created 2")
	waitStory(t, e, d, "old", "release deleted 2")
	e.Driftd(e.Reader, "history", d.StatusAddress).Exits(0).Says("updated in a release, revision 2", `before  "blue"`)
}

func TestAReleaseOverDriftIsOneEvent(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	release := func(colour string) {
		edited := strings.Replace(configMap("edited", colour), "{colour", "{shape: round, colour", 1)
		e.Release(harness.Helm, edited, configMap("deleted", colour))
	}
	release("blue")
	d := e.Daemon(e.Reader, "--helm-releases="+e.Namespace+"/*")
	e.Patch("ConfigMap/edited", "k9s", `{"data": {"shape": null}}`)
	e.Delete("ConfigMap/deleted")
	waitStory(t, e, d, "edited", `opened "round">`)
	waitStory(t, e, d, "deleted", "opened")
	release("green")
	for _, name := range []string{"edited", "deleted"} {
		d.WaitState("ConfigMap/"+name, report.InSync)
		story := e.Driftd(e.Reader, "history", d.StatusAddress, "cm/"+name).Exits(0).Stdout()
		if strings.Count(story, "in a release") != 1 || !strings.Contains(story, "in a release, revision 2") {
			t.Errorf("the history of %s is\n%s", name, story)
		}
	}
}

func TestAnEditIsRepairedOrAccepted(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("repaired", "blue"), configMap("accepted", "blue"))
	repairing := e.Daemon(e.Admin, "manifests", "--only=cm/repaired", "--remediate=edits", "--grace=0s")
	e.Patch("ConfigMap/repaired", "k9s", `{"data": {"colour": "red"}}`)
	waitStory(t, e, repairing, "repaired", `opened "blue">"red"`, `closed repaired "blue">"red"`)
	repairing.Stop()

	d := e.Daemon(e.Reader, "manifests")
	e.Patch("ConfigMap/accepted", "k9s", `{"data": {"colour": "red"}}`)
	waitStory(t, e, d, "accepted", `opened "blue">"red"`)
	e.Driftd(e.Admin, "accept", "manifests", "--reason=incident").Exits(0)
	waitStory(t, e, d, "accepted", `opened "blue">"red"`, `accepted accepted incident "blue">"red"`)
	e.Driftd(e.Reader, "history", d.StatusAddress, "-o", "csv").Exits(0).Says(",.data.colour,modified,blue,red,,,k9s,accepted,")
}

func TestAFollowerTellsTheLeadersRepairFromAnUndo(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("changed", "blue"), configMap("added", "blue"), configMap("deleted", "blue"), configMap("paused", "blue"))
	e.Driftd(e.Admin, "pause", "cm/paused").Exits(0)
	var replicas []*harness.Daemon
	for _, leads := range []float64{1, 0} {
		d := e.Daemon(e.Admin, "manifests", "--remediate=all", "--grace=0s", "--leader-elect")
		d.WaitMetric(leads, "driftd_leader")
		replicas = append(replicas, d)
	}
	e.Patch("ConfigMap/changed", "k9s", `{"data": {"colour": "red"}}`)
	e.Patch("ConfigMap/added", "k9s", `{"data": {"shape": "round"}}`)
	e.Delete("ConfigMap/deleted")
	e.Patch("ConfigMap/paused", "k9s", `{"data": {"colour": "red"}}`)
	e.Driftd(e.Admin, "undo", "manifests", "cm/paused").Exits(0)
	for _, d := range replicas {
		waitStory(t, e, d, "changed", `opened "blue">"red"`, `closed repaired "blue">"red"`)
		waitStory(t, e, d, "added", `opened >"round"`, `closed repaired >"round"`)
		waitStory(t, e, d, "deleted", "opened", "closed repaired")
		waitStory(t, e, d, "paused", `opened "blue">"red"`, `closed put_back "blue">"red"`)
	}
}

func TestUndoAndRepairsAreNoReleases(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	releases := "--helm-releases=" + e.Namespace + "/*"
	e.Release(harness.Helm, configMap("deleted", "blue"), configMap("earlier", "blue"))
	e.Patch("ConfigMap/earlier", "k9s", `{"data": {"shape": "round"}}`)
	d := e.Daemon(e.Reader, releases)
	e.Delete("ConfigMap/deleted")
	waitStory(t, e, d, "deleted", "opened")
	e.Driftd(e.Admin, "undo", releases, "cm/deleted", "cm/earlier").Exits(0)
	waitStory(t, e, d, "deleted", "opened", "closed put_back")
	waitStory(t, e, d, "earlier", `opened >"round"`, `closed put_back >"round"`)
}

func TestHistorySaysThatItsFileIsDamaged(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	must(t, os.WriteFile(filepath.Join(e.Dir, "history.db"), bytes.Repeat([]byte("junk"), 1<<12), 0o600))
	d := e.Daemon(e.Reader, "--scan="+e.Namespace, "--data-dir=.")
	e.Driftd(e.Reader, "history", d.StatusAddress, "-o", "csv").Exits(0).Says("events may be missing: history.db is left as it is")
}

func TestAWriteToAnObjectMadeByHand(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	d := e.Daemon(e.Reader, "--scan="+e.Namespace)
	e.Kubectl("create", "configmap", "extra", "--from-literal=colour=blue")
	e.Patch("ConfigMap/extra", "k9s", `{"data": {"colour": "red"}}`)
	e.Delete("ConfigMap/extra")
	waitStory(t, e, d, "extra", "opened", `changed updated "blue">"red"`, "closed deleted")
}

func TestAKillLosesNothingAndTheFileHoldsNoCredential(t *testing.T) {
	t.Parallel()
	const password = "Xq7vT2mKp9wL"
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("flags", "blue"), `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {word: first-`+password+`}}`)
	d := e.Daemon(e.Reader, "manifests", "--data-dir=data", "--log-format=json")
	e.Patch("Secret/login", "k9s", `{"stringData": {"word": "second-`+password+`"}}`)
	e.Patch("ConfigMap/flags", "k9s", `{"data": {"DB_PASSWORD": "`+password+`", "colour": "red"}}`)
	const fields = `>"(hidden)" "blue">"red"`
	waitStory(t, e, d, "flags", "opened "+fields)
	d.Says(`"before":"blue","after":"red"`, `"object":"Secret`)
	d.Kill()

	e.Patch("ConfigMap/flags", "k9s", `{"data": {"DB_PASSWORD": null, "colour": "blue"}}`)
	again := e.Daemon(e.Reader, "manifests", "--data-dir=data")
	waitStory(t, e, again, "flags", "opened "+fields, "closed put_back "+fields)
	again.Stop()
	file, err := os.ReadFile(filepath.Join(e.Dir, "data", "history.db"))
	must(t, err)
	if bytes.Contains(file, []byte(password)) || strings.Contains(d.Output(), password) {
		t.Error("the file or the log holds the password")
	}
}
