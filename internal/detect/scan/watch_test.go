package scan

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

// fixture plays the informer of one watch. Nothing runs, so its client sends no request.
type fixture struct {
	*watch
	t       *testing.T
	changes []report.Change
	// writer is the answer for the next write, and revise takes a later one.
	writer  Writer
	revise  func(Writer)
	version int
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	client, err := informer.NewClient(&rest.Config{Host: "https://127.0.0.1:1"})
	if err != nil {
		t.Fatal(err)
	}
	f, judging := &fixture{t: t}, engine.Options{Client: client, Discovery: discovery.New(t.Context(), client), Comparator: compare.New(compare.Options{})}
	s := New(Options{
		Engine: engine.New(judging), Judging: judging,
		Notify: func(c report.Change) { f.changes = append(f.changes, c) },
		Writer: func(_ object.ID, _, _ *object.Live, revise func(Writer)) Writer { f.revise = revise; return f.writer },
	})
	f.watch = newWatch(s, target{resource: informer.Resource{Kind: "ConfigMap"}})
	s.watches[target{}] = f.watch
	f.list()
	return f
}

func (f *fixture) list(objects ...*object.Live) {
	f.Listing("")
	for _, live := range objects {
		f.Keep(live, informer.Listed)
	}
	f.observeHealth(informer.Event{})
}

// write updates an object that Helm made, to have these entries too.
func (f *fixture) write(w Writer, entries ...string) {
	live := liveWith(f.t, "", append(entries, managed("helm", 0, whole))...)
	f.version++
	f.writer, live.ResourceVersion, live.Generation = w, fmt.Sprint(f.version), int64(f.version)
	f.Keep(live, informer.Updated)
}

func (f *fixture) report() *report.Report {
	r := &report.Report{}
	f.scanner.Annotate(r)
	return r
}

func (f *fixture) expectUsers(want ...string) {
	f.t.Helper()
	var got []string
	for _, field := range f.report().Objects[0].Fields {
		got = append(got, field.Path+"="+field.User)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("users (-want +got):\n%s", diff)
	}
}

func TestAFindingThatStandsIsToldAgainWithItsNewGeneration(t *testing.T) {
	f := newFixture(t)
	edit := managed("kubectl-edit", 5, oneKey)
	f.write(by("ada", "c"), edit)
	f.write(by("bob", "team"), edit, managed("operator", 9, oneLabel))
	if last := f.changes[len(f.changes)-1]; last.Before != last.After || last.Live.Generation != 2 {
		t.Errorf("the last change is %+v", last)
	}
	f.expectUsers(".data.c=ada")
}

// by is a user whose write changed the fields with these last names.
func by(user string, names ...string) Writer {
	return Writer{attribution.User{Name: user}, func(path fieldpath.Path) (bool, bool) {
		return slices.ContainsFunc(names, func(name string) bool { return strings.HasSuffix(path.String(), name) }), true
	}}
}

func TestUsersOfFieldsThatShareAManager(t *testing.T) {
	const both = `{"f:data": {"f:c": {}, "f:d": {}}}`
	f := newFixture(t)
	f.write(by("ada", "c"), managed("kubectl-edit", 1, oneKey))
	f.write(by("bob", "d"), managed("kubectl-edit", 2, both))
	f.expectUsers(".data.c=ada", ".data.d=bob")
	if fresh := f.changes[1].New; len(fresh) != 1 || fresh[0].Path != ".data.d" {
		t.Errorf("the second write's fresh fields are %v", fresh)
	}

	f.write(by("cyd", "c"), managed("kubectl-edit", 3, both))
	f.expectUsers(".data.c=cyd", ".data.d=bob")
	f.write(by("dee", "d"), managed("kubectl-edit", 3, both)) // in the same second, which metadata does not show
	f.expectUsers(".data.c=cyd", ".data.d=")
	f.write(Writer{}, managed("kubectl-edit", 4, both))
	f.expectUsers(".data.c=", ".data.d=")
	f.revise(by("eve", "d"))
	f.expectUsers(".data.c=cyd", ".data.d=eve")
}

func TestAWriteToOneOfSeveralItemsNamesNobodyWrongly(t *testing.T) {
	const item = `"k:{\"name\":\"%s\"}": {"f:image": {}}`
	one, two := fmt.Sprintf(`{"f:list": {`+item+`}}`, "a"), fmt.Sprintf(`{"f:list": {`+item+","+item+`}}`, "a", "b")
	f := newFixture(t)
	f.write(by("ada", "image"), managed("kubectl-set", 1, one))
	f.write(by("pipeline", "image"), managed("kubectl-set", 1, one), managed("operator", 2, oneKey))
	f.expectUsers(`.list[name="a"].image=ada`)
	f.write(by("bob", "image"), managed("kubectl-set", 3, two))
	f.expectUsers(`.list[name="a"].image=`, `.list[name="b"].image=bob`)
}

func TestAScalingIsDatedByItsArrival(t *testing.T) {
	f := newFixture(t) // outside the bubble, as the engine's queue has a goroutine
	synctest.Test(t, func(t *testing.T) {
		const scaled = `{"manager": "kubectl", "operation": "Update", "subresource": "scale", "fieldsV1": {"f:spec": {"f:replicas": {}}}}`
		f.t = t
		for _, w := range []Writer{by("ada", "replicas"), by("bob", "replicas"), {}} {
			time.Sleep(time.Hour)
			f.write(w, scaled)
			f.expectUsers(".spec.replicas=" + w.Name)
			if c := f.changes[len(f.changes)-1]; !c.After.Since.Equal(time.Now()) || len(c.New) != 1 {
				t.Errorf("since %s, with the fresh fields %v", c.After.Since, c.New)
			}
		}
		last := f.changes[len(f.changes)-1].After
		time.Sleep(time.Hour)
		f.write(Writer{}, scaled, managed("operator", 9, oneKey))
		if c := f.changes[len(f.changes)-1]; c.Before != last || c.After != last || c.New != nil {
			t.Error("another manager's write counts as a scaling")
		}
	})
}

func TestAListReplacesWhatWasKnownOnlyOnceItIsWhole(t *testing.T) {
	f, made := newFixture(t), liveWith(t, "", managed("kubectl-create", 0, whole))
	f.list(made)
	f.list(made)
	f.Listing("")
	f.observeHealth(informer.Event{Err: errors.New("cut off")})
	if r := f.report(); len(r.Objects) != 1 || len(r.Errors) != 1 || len(r.Coverage.Unlisted) != 1 || len(f.changes) != 1 {
		t.Errorf("after a failed list: %+v, with %d changes", r, len(f.changes))
	}
	f.list()
	if r := f.report(); len(r.Objects)+len(r.Errors)+r.Coverage.ByHand > 0 || f.changes[1].After != nil {
		t.Errorf("after an empty list: %+v", r)
	}
}

func TestObjectsWithNoFindingCostLittleAndNoChange(t *testing.T) {
	const objects, bytesEach = 100_000, 64
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	f, pod := newFixture(t), liveWith(t, "", managed("kube-controller-manager", 0, whole))
	before := heap()
	for i := range objects + 1 {
		named := *pod
		named.Name = fmt.Sprint("pod-", i)
		if f.Keep(&named, informer.Created); i == objects {
			f.Keep(&named, informer.Deleted)
		}
	}
	if used := heap() - before; used > objects*bytesEach {
		t.Errorf("%d bytes an object, want at most %d", used/objects, bytesEach)
	}
	if got := f.report().Coverage.Other; got != objects || len(f.changes) > 0 {
		t.Errorf("%d objects are counted, with %d changes", got, len(f.changes))
	}
}

func TestExcludedKinds(t *testing.T) {
	patterns := []string{"Secret", "*.example.com"}
	for name, want := range map[string]bool{
		"Event.": true, "Lease.coordination.k8s.io": true, "Node.": true, "Secret.": true, "Widget.example.com": true,
		"Node.longhorn.io": false, "Pod.": false, "CertificateRequest.cert-manager.io": false,
	} {
		if kind, group, _ := strings.Cut(name, "."); isExcluded(kind, group, patterns) != want {
			t.Errorf("%s: want excluded to be %t", name, want)
		}
	}
}

func TestTheEngineAloneTellsOfWhatAFollowedToolCreates(t *testing.T) {
	for followed, want := range map[string]int{"Flux": 0, "Helm": 1} {
		f := newFixture(t)
		f.whole, f.scanner.options.Followed = true, []string{followed}
		const labels = `"labels": {"kustomize.toolkit.fluxcd.io/name": "apps"},`
		f.Keep(liveWith(t, labels, managed("kustomize-controller", 0, whole)), informer.Created)
		if len(f.changes) != want {
			t.Errorf("with %s followed, the scan told of %d creations by Flux, want %d", followed, len(f.changes), want)
		}
	}
}

func TestALabelThatAPersonAddedMatchesNoIgnoreRule(t *testing.T) {
	for labeller, want := range map[string]report.State{"operator": report.InSync, "kubectl-label": report.Edited} {
		f := newFixture(t)
		rule := compare.Rule{Labels: map[string]string{"team": "lab"}}
		f.scanner.options.Judging.Comparator = compare.New(compare.Options{Rules: []compare.Rule{rule}})
		f.list(liveWith(t, `"labels": {"team": "lab"},`,
			managed("helm", 0, whole), managed("kubectl-edit", 5, oneKey), managed(labeller, 9, oneLabel)))
		if got := f.report().Objects[0].State; got != want {
			t.Errorf("labelled by %s, the object is %s, want %s", labeller, got, want)
		}
	}
}
