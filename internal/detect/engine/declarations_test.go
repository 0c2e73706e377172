package engine

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

func TestTheHigherRankCounts(t *testing.T) {
	withFixture(t, func(f *fixture) {
		record := app("helm:shop/web", &source.Policy{Rank: source.RankRecord}, configMap("a", "a: z"))
		f.declare(record, app("", &source.Policy{}, configMap("b.yaml", "a: x")))
		f.list("a=x:helm")
		if o := f.reports("in_sync"); o.Application != "" {
			f.Errorf("the object is %s's", o.Application)
		}

		f.declare(record)
		f.reports("drifted .data.a:release")
		if r, _ := f.table.report(); len(r.Applications) != 1 || r.Applications[0].Objects != 1 {
			f.Errorf("got the applications %+v", r.Applications)
		}
	})
}

func TestTwoDeclarationsOfOneRankMustAgree(t *testing.T) {
	withFixture(t, func(f *fixture) {
		first := app("flux:shop/a", &source.Policy{}, configMap("a.yaml", "a: x"))
		f.declare(first, app("flux:shop/b", &source.Policy{}, configMap("b.yaml", "a: x")))
		f.list("a=x:helm")
		f.reports("in_sync")
		f.declare(first, app("flux:shop/b", &source.Policy{}, configMap("b.yaml", "a: z")))
		f.reports("unknown:" + reasonDuplicate)
	})
}

func TestAnObjectThatIsNoLongerDeclaredIsRetired(t *testing.T) {
	withFixture(t, func(f *fixture) {
		f.deployed(&source.Policy{})
		f.declare()
		if last := f.changes[len(f.changes)-1]; last.After != nil || f.table.declares(settings) || len(f.table.records) > 0 || f.table.unjudged != 0 {
			f.Errorf("the last change is %+v, with %d records left", last, len(f.table.records))
		}
	})
}

func TestOnlyWhatChangedIsRedeclared(t *testing.T) {
	a, b, c, d := &manifest.Object{}, &manifest.Object{}, &manifest.Object{}, &manifest.Object{}
	policy := &source.Policy{}
	snapshot := func(policy *source.Policy, objects ...*manifest.Object) *source.Snapshot {
		return &source.Snapshot{Applications: []*source.Application{{Policy: policy, Manifests: &manifest.Snapshot{Objects: objects}}}}
	}
	before, _, _ := desired(nil).next(snapshot(policy, a, b, c))
	if _, removed, added := before.next(snapshot(policy, a, d, c)); len(removed) != 1 || removed[0].manifest != b || len(added) != 1 || added[0].manifest != d {
		t.Errorf("one edited object: %d removed and %d added", len(removed), len(added))
	}
	if _, removed, added := before.next(snapshot(&source.Policy{}, a, b, c)); len(removed) != 3 || len(added) != 3 {
		t.Errorf("a new policy: %d removed and %d added", len(removed), len(added))
	}
}

func TestUpdatedKind(t *testing.T) {
	gvk := schema.GroupVersionKind{Group: "example.com", Version: "v1", Kind: "Widget"}
	served := discovery.Kind{Resource: informer.Resource{Kind: "Widget", Namespaced: true}, Served: true, Schema: &compare.Schema{}}
	old := updatedKind(nil, gvk, served)
	old.watch = &watch{}

	if updatedKind(old, gvk, served) != old {
		t.Error("an unchanged kind was replaced")
	}
	served.Schema = &compare.Schema{}
	if k := updatedKind(old, gvk, served); k == old || k.watch != old.watch {
		t.Error("a new schema must give a new kind with the same watch")
	}
	if k := updatedKind(old, gvk, discovery.Kind{Err: errors.New("gone")}); k.watch != nil || !k.scopeKnown || !k.Resource.Namespaced {
		t.Errorf("a kind that is no longer served must keep its scope and lose its watch: %+v", k)
	}
}

func TestAClaimFollowsTheManifestThatMakesIt(t *testing.T) {
	x, canary := newRelatedIndex(), []candidate{{manifest: &manifest.Object{}}}
	handoversBy := func(candidate) []compare.Handover { return []compare.Handover{{Target: object.ID{Namespace: "shop"}}} }
	if !x.update(&source.Snapshot{}, nil, canary, handoversBy) || len(x.current.Load().handoversOf(settings)) != 1 {
		t.Error("a claim on a namespace does not reach its objects")
	}
	if x.update(&source.Snapshot{}, canary, canary, handoversBy) {
		t.Error("the same claim counts as a change")
	}
	if !x.update(&source.Snapshot{}, canary, nil, handoversBy) || len(x.current.Load().handoversOf(settings)) != 0 {
		t.Error("a claim outlasts its manifest")
	}
}
