package knowntools

import (
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func labelled(key, value string) Metadata { return Metadata{Labels: map[string]string{key: value}} }

func annotated(key, value string) Metadata {
	return Metadata{Annotations: map[string]string{key: value}}
}

func TestKeepMarksAreReadAsTheirToolsReadThem(t *testing.T) {
	const argo, flux, helm = "argocd.argoproj.io/sync-options", "kustomize.toolkit.fluxcd.io/prune", "helm.sh/resource-policy"
	for _, c := range []struct {
		meta Metadata
		want string
	}{
		{annotated(helm, " Keep "), helm + ": Keep"},
		{annotated(helm, "keeper"), ""},
		{labelled(helm, "keep"), ""},
		{annotated(argo, "Validate=false, Prune=confirm"), argo + ": Prune=confirm"},
		{annotated(argo, "PruneLast=true"), ""},
		{annotated(argo, "prune=false"), ""},
		{labelled(flux, "disabled"), flux + ": disabled"},
		{annotated(flux, "Disabled"), flux + ": Disabled"},
		{annotated(flux, "enabled"), ""},
		{annotated("kapp.k14s.io/delete-strategy", "orphan"), "kapp.k14s.io/delete-strategy: orphan"},
	} {
		if got := New(nil).KeepMark(c.meta); got != c.want {
			t.Errorf("%v: got %q, want %q", c.meta, got, c.want)
		}
	}
}

func TestDeployedBy(t *testing.T) {
	both := Metadata{Labels: map[string]string{ManagedBy: "Helm", "helm.toolkit.fluxcd.io/name": "a"}}
	for want, meta := range map[string]Metadata{
		"Helm": labelled(ManagedBy, "Helm"), "Flux": both, "Argo CD": annotated("argocd.argoproj.io/tracking-id", "a"),
		"Spinnaker": labelled(ManagedBy, "spinnaker-eu"), "Portainer": labelled("io.portainer.kubernetes.application.stackid", "7"),
		"": annotated("kubectl.kubernetes.io/last-applied-configuration", "{}"),
	} {
		if got := New(nil).DeployedBy(meta); got != want {
			t.Errorf("%v: got %q, want %q", meta, got, want)
		}
	}
}

func TestTheUsersToolsComeFirst(t *testing.T) {
	table := New([]Tool{{Name: "ours", Controllers: []string{"ag*"}, StatusKeys: []string{"cattle.io/*"}, Documents: []string{"Plan.example.com"}}})
	if got := table.Manager("agent", false); got.Class != Controller || got.Tool.Name != "ours" {
		t.Errorf("agent is %+v", got)
	}
	if got := table.Key("cattle.io/status").Role; got != StatusKey {
		t.Errorf("the key's role is %d", got)
	}
	plan := schema.GroupKind{Group: "example.com", Kind: "Plan"}
	if table.Manager("helm", true).Class != Deployer || !table.IsDocument(plan) || New(nil).IsDocument(plan) {
		t.Error("the built-in tools are lost or changed")
	}
}

// TestEachNameLeadsToItsOwnEntry finds an entry that an earlier one hides.
func TestEachNameLeadsToItsOwnEntry(t *testing.T) {
	table := New(nil)
	for tool := range table.All() {
		for class, names := range map[Class][]string{Person: tool.People, Deployer: tool.Deployers, Controller: tool.Controllers} {
			for _, name := range names {
				if got := table.Manager(name, false); got != (Manager{class, tool}) {
					t.Errorf("%s's manager %s is %+v", tool.Name, name, got)
				}
			}
		}
		for role, keys := range map[Role][]string{
			StatusKey: tool.StatusKeys, NoteKey: tool.NoteKeys, TrackingKey: tool.TrackingKeys, SharedKey: tool.SharedKeys, OwnKey: tool.OwnKeys,
		} {
			for _, key := range keys {
				if got := table.Key(key); got != (Key{role, tool}) {
					t.Errorf("%s's key %s is %+v", tool.Name, key, got)
				}
			}
		}
		for _, change := range tool.Changes {
			if !change.AnyManager && !change.ByWebhook && change.Manager == "" && len(tool.Controllers) == 0 {
				t.Errorf("%s has a change that no manager can make", tool.Name)
			}
		}
	}
}
