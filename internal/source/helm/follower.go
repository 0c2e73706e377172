package helm

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/metadata"

	"github.com/driftd/driftd/internal/cluster/discovery"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/informer"
)

// follower is the state of one Run. Only its goroutine touches it.
type follower struct {
	options  *Options
	metadata metadata.Interface

	kinds *discovery.View

	secrets, configMaps *recordWatch
	crds                crdWatch
	namespaces          *informer.Informer
	flux                fluxWatch
	owners              ownerWatch

	releases     map[releaseID]*release
	applications map[releaseID]*application
	// refused has the namespaces whose Secrets may not be listed. "" is the whole cluster.
	refused []string
}

func startFollower(ctx context.Context, s *Source) *follower {
	o := &s.options
	namespaces := informer.Resource{
		GroupVersionResource: corev1.SchemeGroupVersion.WithResource("namespaces"), Kind: "Namespace",
	}
	whole := informer.Options{Optional: true, Handler: func(informer.Event) { s.changed.Send() }}
	metadataOnly := whole
	metadataOnly.MetadataOnly = true
	kinds := o.Discovery.View(s.changed.Send)
	whole.OnKindChange = kinds.RefreshAfterCRDChange
	return &follower{
		options:    o,
		metadata:   s.metadata,
		kinds:      kinds,
		secrets:    startRecordWatch(ctx, o, secrets, s.changed.Send),
		configMaps: startRecordWatch(ctx, o, configMaps, s.changed.Send),
		namespaces: o.Client.Start(ctx, namespaces, metadataOnly),
		crds:       crdWatch{informer: o.Client.Start(ctx, crdResource, metadataOnly)},
		flux: fluxWatch{
			kinds: kinds, start: func(r informer.Resource) *informer.Informer { return o.Client.Start(ctx, r, whole) },
		},
		owners: ownerWatch{
			kinds: kinds, informers: map[schema.GroupKind]*informer.Informer{},
			start: func(r informer.Resource) *informer.Informer { return o.Client.Start(ctx, r, metadataOnly) },
		},
	}
}

func (f *follower) stop() {
	f.secrets.stop()
	f.configMaps.stop()
	f.namespaces.Stop()
	f.crds.informer.Stop()
	f.kinds.Close()
	f.flux.stop()
	f.owners.stop()
}

// gainedRights reports whether records that were refused may now be listed.
func (f *follower) gainedRights(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, f.options.Client.Timing().Grace)
	defer cancel()
	records := f.metadata.Resource(secrets.served().GroupVersionResource)
	return slices.ContainsFunc(f.refused, func(namespace string) bool {
		_, err := records.Namespace(namespace).List(ctx, metav1.ListOptions{LabelSelector: recordSelector, Limit: 1})
		return err == nil
	})
}

// restart returns a follower with new watches, which keeps the releases that this one has read.
func (f *follower) restart(ctx context.Context, s *Source) *follower {
	f.stop()
	next := startFollower(ctx, s)
	next.releases, next.applications, next.crds.installed = f.releases, f.applications, f.crds.installed
	return next
}

// snapshot returns what the watches now hold, or nil while a first list is awaited.
func (f *follower) snapshot(ctx context.Context, declarations []source.HelmRelease) *source.Snapshot {
	declared := map[releaseID]source.HelmRelease{}
	for _, d := range declarations {
		declared[releaseID{d.Namespace, d.Name}] = d
	}
	where := f.scope(declared)
	v := view{
		options: f.options, declared: declared, secrets: f.secrets.read(where), configMaps: f.configMaps.read(where),
	}
	if v.secrets.pending || v.configMaps.pending {
		return nil
	}
	f.refused = v.secrets.refused()
	f.updateReleases(v)
	if len(f.releases) > 0 {
		f.kinds.Update(ctx, discovery.Interest{AllGroups: true})
	}

	releases := slices.SortedFunc(maps.Values(f.releases), func(a, b *release) int { return a.id.compare(b.id) })
	releases = slices.DeleteFunc(releases, func(r *release) bool { return !v.inScope(r.id, r) })
	undeclared := slices.DeleteFunc(slices.Clone(releases), func(r *release) bool {
		return v.declares(r.id) || r.uncovered != ""
	})
	helmReleases, fluxPending := f.flux.read(undeclared)
	shared := sharedNames(releases, (*release).managed).byNamespace(f.owners.clusterScoped)
	owners, ownersPending := f.owners.read(shared)
	leftOut, crdsPending := f.crds.read(releases)
	if fluxPending || ownersPending || crdsPending {
		return nil
	}
	sharedNames(releases, (*release).unmanaged).byNamespace(f.owners.clusterScoped).leaveDisputed(leftOut)
	s := &source.Snapshot{Errors: v.errors(), Notes: v.notes(releases, helmReleases, leftOut)}
	if len(s.Errors) > 0 {
		f.secrets.retryForbidden()
	}
	maps.Copy(helmReleases, declared)
	lost := shared.outranked(f.options.trusts, owners)
	s.Applications = f.updateApplications(v, releases, func(r *release) applicationInput {
		return applicationInput{
			release: r, helmRelease: helmReleases[r.id], outranked: lost[r.id],
			leftOut: r.leftOut(leftOut), err: v.errorFor(r),
		}
	})
	return s
}

func (f *follower) scope(declared map[releaseID]source.HelmRelease) scope {
	where := scope{named: sets.New[string]()}
	for _, p := range f.options.Patterns {
		if p.Namespace() == "" {
			where.candidates = f.candidateNamespaces
		} else {
			where.named.Insert(p.Namespace())
		}
	}
	for id := range declared {
		if validation.IsDNS1123Label(id.namespace) == nil {
			where.named.Insert(id.namespace)
		}
	}
	for id := range f.releases {
		where.named.Insert(id.namespace) // so that losing the right to read the cluster loses no release unnoticed
	}
	return where
}

// candidateNamespaces returns those that the patterns may select, for an identity that cannot list records everywhere.
func (f *follower) candidateNamespaces() (names []string, pending bool) {
	if only := f.options.Scope.Namespace; only != "" && len(f.options.Patterns) == 1 && f.options.Patterns[0] == Any() {
		return []string{only}, false
	}
	f.namespaces.Want(informer.Selection{"": nil})
	all, err := f.namespaces.List("")
	names = []string{f.options.Namespace}
	for _, namespace := range all {
		names = append(names, namespace.Name)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || !f.options.selectsNamespace(name) })
	return names, errors.Is(err, informer.ErrPending)
}

func (o *Options) selectsNamespace(namespace string) bool {
	return slices.ContainsFunc(o.Patterns, func(p Pattern) bool { return wildcard.MatchGlob(p.namespace, namespace) })
}

// updateReleases reads again the releases whose records have changed. One whose records cannot be seen stays as it was.
func (f *follower) updateReleases(v view) {
	next := map[releaseID]*release{}
	for id, r := range f.releases {
		if v.wants(id) && v.errorFor(r) != nil {
			next[id] = r
		}
	}
	// Secrets come last and win: more people may write a ConfigMap.
	records := maps.Clone(v.configMaps.records)
	maps.Copy(records, v.secrets.records)
	var changed []releaseID
	for id, own := range records {
		switch old := f.releases[id]; {
		case !v.wants(id) || next[id] != nil:
		case old != nil && old.storage == own[0].storage && old.versions == versionsOf(own):
			next[id] = old
		default:
			changed = append(changed, id)
		}
	}

	if len(changed) > 0 && len(f.releases) > 0 {
		f.kinds.RefreshIfNotWatchingCRDs() // a release may have brought a kind, or be Flux's first
	}

	var mu sync.Mutex
	var parsing errgroup.Group
	parsing.SetLimit(runtime.GOMAXPROCS(0))
	for _, id := range changed {
		parsing.Go(func() error {
			r := newRelease(records[id], f.releases[id])
			mu.Lock()
			defer mu.Unlock()
			next[id] = r
			return nil
		})
	}
	_ = parsing.Wait() // no job returns an error
	f.releases = next
}

// updateApplications returns an application for each release, and for each that is declared and is not there.
func (f *follower) updateApplications(
	v view, releases []*release, inputOf func(*release) applicationInput,
) []*source.Application {
	wanted := map[releaseID]applicationInput{}
	for id := range v.declared {
		if v.inScope(id, nil) {
			wanted[id] = v.absent(id)
		}
	}
	for _, r := range releases {
		if v.declares(r.id) || !r.uninstalled {
			wanted[r.id] = inputOf(r)
		}
	}
	next := make(map[releaseID]*application, len(wanted))
	var applications []*source.Application
	for _, id := range slices.SortedFunc(maps.Keys(wanted), releaseID.compare) {
		a := f.applications[id]
		if a == nil || !a.input.equal(wanted[id]) {
			a = &application{input: wanted[id], Application: f.newApplication(id, wanted[id])}
		}
		next[id], applications = a, append(applications, a.Application)
	}
	f.applications = next
	return applications
}

func (id releaseID) compare(other releaseID) int {
	return cmp.Or(cmp.Compare(id.namespace, other.namespace), cmp.Compare(id.name, other.name))
}
