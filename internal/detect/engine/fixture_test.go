package engine

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

var settings = object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}

// fixture is a table and a worker with no planner or informer: the test plays both. It runs on synctest's clock.
type fixture struct {
	*testing.T
	table   *table
	worker  *worker
	kinds   map[typeName]*kind
	desired desired
	version int
	changes []report.Change
}

func withFixture(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		resource := informer.Resource{Kind: "ConfigMap", Namespaced: true}
		f := &fixture{T: t, table: newTable(informer.DefaultGrace), kinds: map[typeName]*kind{{"v1", "ConfigMap"}: {
			gvk: schema.GroupVersionKind{Version: "v1", Kind: "ConfigMap"}, scopeKnown: true,
			Kind: discovery.Kind{Resource: resource, Served: true}, watch: &watch{resource: resource},
		}}}
		f.worker = &worker{
			table: f.table, subscribers: []func(report.Change){func(c report.Change) { f.changes = append(f.changes, c) }},
			evaluator: &evaluator{
				options: Options{Comparator: compare.New(compare.Options{})},
				related: &newRelatedIndex().current, requests: newRequests(), confirmTimeout: informer.DefaultGrace,
			},
		}
		go f.worker.run(t.Context())
		defer f.table.queue.ShutDown()
		test(f)
	})
}

// configMap is the manifest of settings, with data in YAML's flow style.
func configMap(file, data string) *manifest.Snapshot {
	return manifest.Parse(file, []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {"+data+"}\n"))
}

func app(name string, policy *source.Policy, manifests *manifest.Snapshot) *source.Application {
	policy.Namespace = "shop"
	return &source.Application{Name: name, Policy: policy, Manifests: manifests}
}

func (f *fixture) declare(applications ...*source.Application) {
	snapshot := &source.Snapshot{Applications: applications}
	next, removed, added := f.desired.next(snapshot)
	f.table.redeclare(redeclaration{
		removed: removed, added: added, oldKinds: f.kinds, kinds: f.kinds, afterStart: f.desired != nil,
		selects: func(object.ID, func() metav1.ObjectMeta) bool { return true },
	})
	f.table.setMeta(newReportMeta(snapshot, nil, nil))
	f.desired = next
	synctest.Wait()
}

// nextVersion builds the next version of settings from entries such as "colour=blue:helm", whose last part is the owner.
func (f *fixture) nextVersion(entries ...string) *object.Live {
	var data, managers []string
	owned := map[string][]string{}
	for _, entry := range entries {
		pair, manager, _ := strings.Cut(entry, ":")
		key, value, _ := strings.Cut(pair, "=")
		data, owned[manager] = append(data, fmt.Sprintf("%q:%q", key, value)), append(owned[manager], fmt.Sprintf(`"f:%s":{}`, key))
	}
	for manager, fields := range owned {
		managers = append(managers, fmt.Sprintf(`{"manager":%q,"operation":"Update","apiVersion":"v1","time":"2026-01-05T09:30:00Z","fieldsV1":{"f:data":{%s}}}`,
			manager, strings.Join(fields, ",")))
	}
	f.version++
	live, err := object.ParseLive(fmt.Appendf(nil, `{"metadata":{"name":"settings","namespace":"shop","uid":"1","resourceVersion":"%d","managedFields":[%s]},"data":{%s}}`,
		f.version, strings.Join(managers, ","), strings.Join(data, ",")))
	if err != nil {
		f.Fatal(err)
	}
	return live
}

// send delivers events together, before any of them is judged.
func (f *fixture) send(events ...informer.Event) {
	for _, event := range events {
		event.Namespace, event.Name = settings.Namespace, settings.Name
		f.table.observe(f.kinds[typeName{"v1", "ConfigMap"}].watch, event)
	}
	synctest.Wait()
}

func (f *fixture) list(entries ...string) {
	f.send(informer.Event{Live: f.nextVersion(entries...), Gap: true})
}

func (f *fixture) write(entries ...string) { f.send(informer.Event{Live: f.nextVersion(entries...)}) }

// reports checks the one object in the report, given as "drifted .data.a:edit .data.b:release".
func (f *fixture) reports(want string) *report.Object {
	f.Helper()
	synctest.Wait()
	r, _ := f.table.report()
	if len(r.Objects) != 1 {
		f.Fatalf("the report has %d objects", len(r.Objects))
	}
	o := r.Objects[0]
	got := string(o.State)
	if o.State == report.Missing {
		got += ":" + string(o.Cause)
	}
	if o.Reason != "" {
		got += ":" + o.Reason
	}
	for _, field := range o.Fields {
		got += " " + field.Path + ":" + string(field.Cause)
	}
	if got != want {
		f.Fatalf("got %q, want %q", got, want)
	}
	return o
}

// blockUntil plays a request that the server answers once release is closed.
func blockUntil(ctx context.Context, release <-chan struct{}) error {
	select {
	case <-release:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
