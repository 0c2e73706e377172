package living

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
	"github.com/driftd/driftd/test/helmrecord"
)

type states = map[string]report.State

// writeContexts writes a kubeconfig with a context for each identity, and returns its name in the test's folder.
func writeContexts(t *testing.T, e *harness.Env, current string, identities map[string]harness.Identity) string {
	t.Helper()
	config := api.NewConfig()
	config.CurrentContext = current
	for name, id := range identities {
		config.Clusters[name] = &api.Cluster{Server: id.Server, CertificateAuthorityData: id.CA}
		config.AuthInfos[name] = &api.AuthInfo{Token: id.Token}
		config.Contexts[name] = &api.Context{Cluster: name, AuthInfo: name, Namespace: id.Namespace}
	}
	if err := clientcmd.WriteToFile(*config, filepath.Join(e.Dir, "contexts")); err != nil {
		t.Fatal(err)
	}
	return "contexts"
}

func toJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestNamespaceNarrowsEverySource(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	records := e.NewNamespace()
	in := func(namespace, name string) string {
		return strings.Replace(configMap(name), "metadata: {", "metadata: {namespace: "+namespace+", ", 1)
	}
	documents := []string{in(e.Namespace, "here"), in(records, "there")}
	for _, document := range documents {
		e.Create("helm", document)
	}
	e.Create("helm", toJSON(t, helmrecord.Release{
		Name: "both", Namespace: records, Version: 1, Info: helmrecord.Info{Status: "deployed"}, Manifest: strings.Join(documents, "---\n"),
	}.Secret()))
	paint(e, "here", "red")
	e.Create("kubectl-create", configMap("extra"))
	e.Deploy("pipeline.yaml", configMap("applied"))
	e.Create("kubectl-create", in(records, "beside"))

	check := func(status int, args ...string) states {
		t.Helper()
		return harness.States(e.Driftd(e.Reader, append([]string{"diff", "-o=json", "-n", e.Namespace}, args...)...).Exits(status).Report())
	}
	here := states{"ConfigMap/here": report.Drifted}
	expect(t, "by default", states{"ConfigMap/here": report.Drifted, "ConfigMap/extra": report.Undeclared}, check(1))
	expect(t, "Helm alone", here, check(1, "--helm-releases"))
	expect(t, "one object", here, check(1, "cm/here"))
	expect(t, "a pattern of its own", states{"ConfigMap/here": report.Drifted, "ConfigMap/there": report.InSync}, check(1, "--helm-releases="+records+"/*"))
	expect(t, "-A", states{"ConfigMap/there": report.InSync}, check(0, "-A", records+"/cm/there"))
	e.Driftd(e.Reader, "render", "-n", e.Namespace).Exits(0).Says("name: here", "1 object in 1 application")

	e.Driftd(e.Reader, "accept", records+"/cm/beside", "--baseline=accepted.yaml").Exits(0)
	e.Driftd(e.Reader, "accept", "-n", e.Namespace, "--drop-stale", "--baseline=accepted.yaml").Exits(0).Says("0 dropped")

	d := e.Daemon(e.Reader, "--helm-releases="+records+"/*", "--scan="+records, "--cluster-name=prod")
	status := func(code int, args ...string) *report.Report {
		t.Helper()
		return e.Driftd(harness.Identity{}, append([]string{"status", d.StatusAddress, "-o=json"}, args...)...).Exits(code).Report()
	}
	expect(t, "status in a namespace", here, harness.States(status(1, "-n", e.Namespace)))
	expect(t, "status of an object", states{"ConfigMap/there": report.InSync}, harness.States(status(0, "cm/there")))
	expect(t, "the cluster", "prod", status(2, "-n", "typo").Cluster)

	for typed, want := range map[string]string{"configm": "configmap/\n", "cm/he": "cm/here\n", "--helm-releases=" + records: records + "/both\n"} {
		e.Driftd(e.Reader, "__complete", "check", "--context=test", typed).Exits(0).Says(want)
	}
	e.Driftd(e.Reader, "__complete", "plan", "--application", "helm:").Exits(0).Says("helm:" + records + "/both\n")
	e.Driftd(e.Reader, "__complete", "check", "-n", records).Exits(0).Says(records + "\n")
}

func TestAnIdentityGetsThePartThatItMayRead(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	id := e.Identity()
	e.Driftd(id, "check").Exits(2).Says("found no object")

	e.Grant(id, e.Namespace, harness.Read("", "configmaps"))
	e.Apply("Terraform", configMap("a"))
	e.Driftd(id, "check").Exits(0).Says("only in the namespace "+e.Namespace, "Helm releases were not looked for")
	paint(e, "a", "red")
	expect(t, "states", states{"ConfigMap/a": report.Edited}, harness.States(e.Driftd(id, "check", "-o=json").Exits(1).Report()))
	e.Driftd(id, "check", "--scan").Exits(2).Says("the scan cannot see")
}

func TestMistakesGetTheRightForm(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Deploy("app.yaml", configMap("a"))
	for args, want := range map[string]string{
		"chekc --scan":                         "try driftd check",
		"rollback deploy/web":                  "try driftd undo",
		"-n shop manifests":                    "write driftd check manifests",
		"check --scan shop":                    "--scan=shop",
		"check --helm-releases shop":           "--helm-releases='shop/*'",
		"check --helm-releases shop/web":       "write --helm-releases=shop/web",
		"check manifests --strict false":       "--strict=false",
		"check deploy web":                     "write deploy/web",
		"check deployments":                    "write 'deployments/*' for every object",
		"accept cm":                            "or cm/NAME for one",
		"undo cm":                              "as in: driftd undo deploy/web",
		"check manifets":                       "no such file",
		"check overlays/prod":                  "overlays/prod is no file or folder",
		"render deploy/web":                    "takes no KIND/NAME",
		"apply deploy/web":                     "name a file or folder",
		"undo cm/a --context=a --context=b":    "only check and status take several",
		"check --all-contexts --token=x":       "--token is for one cluster",
		"check -n no-such":                     "is there such a namespace",
		"check --helm-releases -n no-such":     "found no object",
		"check --helm-releases=no-such/*":      "no Helm release matches",
		"check manifests --scan=no-such":       "is there such a namespace",
		"check manifests --set=typo":           "no such set",
		"check manifests -n no --fail-on=edit": "not one declared object exists",
	} {
		e.Driftd(e.Reader, strings.Fields(args)...).Exits(2).Says(want)
	}
}

func TestSeveralClusters(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	staging := e.Reader
	staging.Namespace = e.NewNamespace()
	e.Deploy("app.yaml", configMap("a"))
	e.Kubectl("apply", "--filename=manifests", "--namespace", staging.Namespace)
	paint(e, "a", "red")
	kubeconfig := "--kubeconfig=" + writeContexts(t, e, "staging", map[string]harness.Identity{
		"prod": e.Reader, "staging": staging, "down": e.Reader.Via("https://"+e.Address(), nil), "refuses": e.Reader.WithToken("expired"),
	})

	piped := e.Command(harness.Identity{}, harness.Binary(t), "check", "-", "cm/a", kubeconfig, "--context=staging", "--context=prod", "-o=json")
	piped.Stdin = strings.NewReader(configMap("a"))
	var document report.Clusters
	if err := json.Unmarshal([]byte(e.Spawn(piped).Exits(1).Stdout()), &document); err != nil {
		t.Fatal(err)
	}
	got := map[string]states{}
	for _, r := range document.Clusters {
		got[r.Cluster] = harness.States(r)
	}
	expect(t, "states", map[string]states{"prod": {"ConfigMap/a": report.Drifted}, "staging": {"ConfigMap/a": report.InSync}}, got)

	all := []string{"manifests", kubeconfig, "--all-contexts"}
	e.Driftd(harness.Identity{}, slices.Concat([]string{"check"}, all)...).Exits(2).Says("staging  no drift", "driftd undo manifests --context prod")
	for _, format := range []string{"text", "json", "markdown", "junit", "sarif"} {
		e.Driftd(harness.Identity{}, slices.Concat([]string{"check", "-o", format}, all)...).Exits(2).Says("prod", "red", "down", "refuses")
	}
	e.Driftd(harness.Identity{}, "status", kubeconfig, "--all-contexts").Exits(2).Says("staging", "down", "driftd's pod")
}

func TestNoWebhookIsBlamedWhereThereIsNone(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	e.Release(harness.ServerSide, configMap("a"))
	e.Declare("app.yaml", strings.Replace(configMap("a"), "blue", "green", 1))
	expect(t, "the hint", "an undeployed change", e.Check().Objects[0].Fields[0].Hint)
}
