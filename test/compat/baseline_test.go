package compat_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/harness"
)

func TestABaselineOfVersion1AcceptsWhatItDid(t *testing.T) {
	const sample = "testdata/c0d1999/baseline"
	e := harness.New(t)
	if err := os.CopyFS(e.Dir, os.DirFS(sample)); err != nil {
		t.Fatal(err)
	}
	e.Namespace = "compat-baseline"
	e.Admin.Namespace = e.Namespace
	e.Kubectl("create", "namespace", e.Namespace)
	e.Kubectl("apply", "--server-side", "--field-manager=kubectl-edit", "--filename", filepath.Join(e.Dir, "live.yaml"))
	// The server chooses a Secret's UID and version, by which the sample knows it.
	live := e.Get("Secret/db")
	e.Write("baseline.yaml", regexp.MustCompile(`liveVersion: .*`).ReplaceAllString(
		read(t, filepath.Join(sample, "baseline.yaml")), "liveVersion: "+string(live.GetUID())+"/"+live.GetResourceVersion()))
	run := func(command string) *harness.Process {
		return e.Driftd(e.Admin, command, "manifests.yaml", "--baseline=baseline.yaml")
	}

	run("check").Exits(0).Says("8 findings accepted")
	run("accept").Exits(0).Says("masked", "0 accepted, 0 dropped, 8 in all")
	if text := read(t, filepath.Join(e.Dir, "baseline.yaml")); regexp.MustCompile(`-word|first-token|second-token|SHA256`).MatchString(text) ||
		strings.Count(text, "reason: from before") != 8 {
		t.Errorf("want the same entries, with no credential and no plain digest of one:\n%s", text)
	}
	run("check").Exits(0).Says("8 findings accepted")
	e.Patch("ConfigMap/settings", "kubectl-edit", "data: {api-token: third-token}")
	run("check").Exits(1).Says("7 findings accepted")
}
