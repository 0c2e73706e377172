package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/test/argocd"
	"github.com/driftd/driftd/test/fluxstorage"
	"github.com/driftd/driftd/test/harness"
)

const (
	repository     = "https://git.example/fleet"
	fluxController = "kustomize-controller"
)

func checkOut(e *harness.Env, files map[string]string) {
	e.Write(".git/HEAD", "ref: refs/heads/request\n")
	e.Write(".git/config", "[remote \"origin\"]\n\turl = "+repository+"\n")
	for name, content := range files {
		e.Write(name, content)
	}
}

func painted(document, colour string) string { return strings.Replace(document, "blue", colour, 1) }

// fleet is a Flux whose Kustomizations are all at the first commit. A server-side apply plays its controller.
type fleet struct {
	*harness.Env
	files map[string]string
}

func (f fleet) kustomization(name string, prune bool) string {
	return fmt.Sprintf(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %[1]s, namespace: %[2]s},
		spec: {path: ./%[1]s, prune: %[3]t, targetNamespace: %[2]s, sourceRef: {kind: GitRepository, name: fleet}}}`, name, f.Namespace, prune)
}

// deploy commits the documents to a Kustomization's folder, and applies them.
func (f fleet) deploy(name string, documents ...string) {
	f.files[name+"/all.yaml"] = "---\n" + strings.Join(documents, "\n---\n")
	var entries []string
	for _, document := range documents {
		o := f.Apply(fluxController, document)
		entries = append(entries, fmt.Sprintf("{id: %s_%s_%s_%s}", o.GetNamespace(), o.GetName(), o.GroupVersionKind().Group, o.GetKind()))
	}
	f.Patch("Kustomization/"+name, fluxController, fmt.Sprintf(`status: {lastAppliedRevision: %[1]q, lastAttemptedRevision: %[1]q,
		inventory: {entries: [%s]}, conditions: [{type: Ready, status: "True"}]}`, fluxstorage.Revision(1), strings.Join(entries, ",")))
}

func TestFlux(t *testing.T) {
	t.Parallel()
	f := fleet{harness.New(t), map[string]string{}}
	define(t, f.Env, "kustomize.toolkit.fluxcd.io", "Kustomization")
	define(t, f.Env, "source.toolkit.fluxcd.io", "GitRepository")
	storage := fluxstorage.New()
	t.Cleanup(storage.Close)
	f.Apply("flux", `{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: fleet}, spec: {url: "`+repository+`"}}`)
	root, apps := f.kustomization("root", true), f.kustomization("apps", true)
	f.Apply(fluxController, root)
	f.deploy("root", root, apps, f.kustomization("pruning", true), f.kustomization("orphaning", false), f.kustomization("suspended", true))
	f.deploy("apps", configMap("edited", ""), configMap("changed", ""), configMap("dropped", ""))
	for _, name := range []string{"pruning", "orphaning", "suspended"} {
		f.deploy(name, configMap("of-"+name, ""))
	}
	f.Patch("GitRepository/fleet", "source-controller", "status: "+storage.Publish("fleet", 1, f.files))
	plan := func(args ...string) *harness.Process {
		return f.Driftd(f.Reader, slices.Concat([]string{"plan", "--flux-storage=" + storage.URL}, args)...)
	}
	checkOut(f.Env, f.files)
	expectPlan(t, parse(t, plan("root", "--gitops", "--output=json").Exits(0)))

	f.Patch("Kustomization/suspended", "flux", "spec: {suspend: true}")
	for _, name := range []string{"edited", "of-pruning", "of-orphaning", "of-suspended"} {
		f.Patch("ConfigMap/"+name, "kubectl-edit", "data: {colour: red}")
	}
	f.Write("apps/all.yaml", "---\n"+configMap("edited", "")+"\n---\n"+painted(configMap("changed", ""), "green"))
	ofApps := []string{"update ConfigMap/changed; change .data.colour", "delete ConfigMap/dropped", "update ConfigMap/edited; overwrite .data.colour"}
	application := "--application=flux:" + f.Namespace + "/apps"
	expectPlan(t, parse(t, plan("apps", application, "--gitops", "--output=json").Exits(1)), ofApps...)
	expectPlan(t, parse(t, plan("apps", application, "--output=json").Exits(1)), ofApps...)

	// Of the applications that the request drops, only one takes its objects along.
	f.Write("root/all.yaml", "---\n"+root+"\n---\n"+apps)
	expectPlan(t, parse(t, plan("root", "--gitops", "--output=json", "ConfigMap/*", "Kustomization/suspended").Exits(1)), slices.Concat(ofApps,
		[]string{"delete ConfigMap/of-pruning; overwrite .data.colour", "delete Kustomization/suspended"})...)

	keep(f.Env, plan("root", "--gitops", "ConfigMap/edited").Exits(1))
	plan("root", "--gitops", "ConfigMap/edited").Exits(0).Says("adopt: set by kubectl-edit")
}

func TestArgoCD(t *testing.T) {
	t.Parallel()
	e := harness.New(t)
	server := argocd.Start()
	t.Cleanup(server.Stop)
	password := func(value string) string {
		return `{apiVersion: v1, kind: Secret, metadata: {name: db}, data: {password: "` + value + `"}}`
	}
	server.Render("shop", "1", configMap("edited", ""), configMap("changed", ""), password("++++++++"))
	server.Put("shop", argocd.Spec(e.Namespace), argocd.Synced(0, "1"))
	for _, document := range []string{configMap("edited", ""), configMap("changed", ""), password("b25l")} {
		e.Apply("argocd-controller", document)
	}
	e.Patch("ConfigMap/edited", "kubectl-edit", "data: {colour: red}")
	checkOut(e, map[string]string{
		"apps/all.yaml": "---\n" + strings.Join([]string{configMap("edited", ""), painted(configMap("changed", ""), "green"), password("dHdv")}, "\n---\n"),
		"argocd/shop.yaml": fmt.Sprintf(`---
{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd},
  spec: {destination: {name: prod, namespace: %s}, source: {repoURL: %q, path: apps}}}`, e.Namespace, repository),
	})
	plan := func(args ...string) *harness.Process {
		api := []string{"--argocd-server", server.URL, "--argocd-token-file", e.Write("token", argocd.Token), "--argocd-destination=prod"}
		return e.Driftd(e.Reader, slices.Concat([]string{"plan", "--application=argocd:argocd/shop"}, api, args)...)
	}
	for _, proposal := range [][]string{{"argocd", "--gitops"}, {"apps"}} {
		expectPlan(t, parse(t, plan(append(proposal, "--output=json")...).Exits(1)),
			"update ConfigMap/changed; change .data.colour", "update ConfigMap/edited; overwrite .data.colour", "update Secret/db; change .data.password")
	}

	e.Write("argocd/shop.yaml", "") // adopt leaves a file that another environment may deploy
	keep(e, plan("apps").Exits(1))
	plan("apps").Exits(0).Says("adopt: set by kubectl-edit")
}
