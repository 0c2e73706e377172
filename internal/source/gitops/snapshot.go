package gitops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/argocd"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// publication is an application as it was last published, with what its manifests were made from.
type publication struct {
	*source.Application
	built *manifest.Snapshot
	cycle string
}

func (u *updater) snapshot(ctx context.Context, env *build.Environment, t *tree) *source.Snapshot {
	releases := t.unique(flux.HelmRelease)
	if u.readsLiveState() {
		var ids []object.ID
		for _, d := range releases {
			ids = append(ids, d.ID)
		}
		u.cluster.prefetch(slices.AppendSeq(ids, maps.Keys(t.byID)))
	}
	s := &source.Snapshot{}
	for _, n := range t.nodes {
		readOnly := u.readOnly(ctx, n.Declared, controllers[n.ID.GroupKind()].readOnly)
		s.Applications = append(s.Applications, u.applications[n.ID].publish(n, env, readOnly))
	}
	// An object that is not itself an application is listed as one only to say why it is not followed.
	report := func(name string, d *build.Declared, err error) {
		if err == nil {
			return
		}
		if slices.ContainsFunc(s.Applications, func(a *source.Application) bool { return a.Name == name }) {
			name += " (" + d.Kind + ")"
		}
		r := build.NewResult(d.ID.Namespace)
		r.Fail(d, err)
		s.Applications = append(s.Applications, newApplication(name, r, r.Manifests, &source.Policy{Rank: source.RankBuild}))
	}
	for _, d := range releases {
		release, err := u.helmRelease(ctx, env, d)
		if report(applicationName("helm", d.ID), d, err); err == nil {
			s.HelmReleases = append(s.HelmReleases, release)
		}
	}
	maps.DeleteFunc(u.secrets, func(id object.ID, _ []string) bool {
		_, declared := slices.BinarySearchFunc(releases, id, func(d *build.Declared, id object.ID) int { return d.ID.Compare(id) })
		return !declared
	})
	if u.cluster == nil && len(releases) > 0 {
		s.Notes = append(s.Notes, "the objects of HelmReleases are left out: they are read from Helm's records in the cluster, and there is none")
	}
	for _, d := range t.unique(argocd.ApplicationSet) {
		if err := t.setErrors[d.ID]; err != nil {
			report(applicationName("argocd", d.ID), d, d.Errorf(informer.Reason(err), nil, "%s: list its Applications: %w", d.ID, err))
		} else if u.cluster == nil {
			report(applicationName("argocd", d.ID), d, build.Uncoveredf("an ApplicationSet: its Applications are read from the cluster, and there is none"))
		} else if len(u.made[d.ID]) == 0 {
			report(applicationName("argocd", d.ID), d, build.Uncoveredf("an ApplicationSet that has made no Application in the cluster"))
		}
	}
	for _, d := range t.unique(flux.ResourceSet) {
		report(applicationName("flux", d.ID), d, build.Uncoveredf("a ResourceSet, whose templates driftd does not render"))
	}
	maps.DeleteFunc(u.made, func(id object.ID, _ []*build.Declared) bool {
		_, declared := t.setErrors[id]
		return !declared
	})
	slices.SortFunc(s.Applications, func(a, b *source.Application) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// unique returns the declaration in force of each object of a kind, sorted.
func (t *tree) unique(kind schema.GroupKind) []*build.Declared {
	last := map[object.ID]*build.Declared{}
	for _, d := range t.declared[kind] {
		last[d.ID] = d
	}
	return slices.SortedFunc(maps.Values(last), func(a, b *build.Declared) int { return a.ID.Compare(b.ID) })
}

func (u *updater) readsLiveState() bool { return u.cluster != nil && !u.options.NoWrites }

// readOnly asks both the declared and the live object whether writes are barred: `flux suspend` changes only the live one.
func (u *updater) readOnly(ctx context.Context, d *build.Declared, ask func(object.ID, []byte) string) string {
	if reason := ask(d.ID, d.JSON); reason != "" || !u.readsLiveState() {
		return reason
	}
	switch live, err := u.cluster.Get(ctx, d.ID); {
	case err != nil:
		return fmt.Sprintf("the %s cannot be read (%s), so it may be suspended or heal by itself", d.ID, informer.Reason(err))
	case live != nil:
		return ask(d.ID, withIdentity(d, live))
	}
	return ""
}

// withIdentity returns a live object's JSON with the name that its Body leaves out.
func withIdentity(d *build.Declared, live *object.Live) []byte {
	content, err := object.Decode(live.Body)
	if err != nil {
		return live.Body
	}
	metadata, ok := content["metadata"].(map[string]any)
	if !ok {
		metadata = map[string]any{}
	}
	metadata["name"], metadata["namespace"] = live.Name, live.Namespace
	content["apiVersion"], content["kind"], content["metadata"] = d.APIVersion, d.Kind, metadata
	data, _ := json.Marshal(content) // it has just been read as JSON
	return data
}

func (u *updater) helmRelease(ctx context.Context, env *build.Environment, d *build.Declared) (source.HelmRelease, error) {
	release, err := fluxrelease.Parse(d.JSON, d.ID.Namespace)
	switch {
	case errors.Is(err, fluxrelease.ErrOtherCluster):
		return release, build.Uncoveredf("another cluster: it has a kubeConfig")
	case err != nil:
		return release, err
	case slices.ContainsFunc([]string{"releaseName", "targetNamespace", "storageNamespace"}, func(field string) bool {
		return secret.Overlaps(d.Fields, "spec", field)
	}):
		return release, build.Uncoveredf("its release's name or namespace comes from a Secret, which a report must not show")
	}
	if release.Secrets, err = u.secretsOf(ctx, env, d); err != nil {
		return release, err
	}
	release.ReadOnly = u.readOnly(ctx, d, func(id object.ID, json []byte) string {
		parsed, _ := fluxrelease.Parse(json, id.Namespace) // the API server has validated a live one
		return parsed.ReadOnly
	})
	return release, nil
}

// secretsOf returns the values from Secrets that a HelmRelease has had. Its
// record and its objects keep an old value until Flux next upgrades it.
func (u *updater) secretsOf(ctx context.Context, env *build.Environment, d *build.Declared) ([]string, error) {
	known, seen := u.secrets[d.ID]
	secrets := slices.Concat(known, d.Secrets)
	if u.cluster != nil {
		values, err := flux.SecretValues(ctx, env, d)
		if err != nil && !seen { // through an outage, the release stays followed
			return nil, err
		}
		secrets = append(secrets, values...)
	}
	slices.Sort(secrets)
	u.secrets[d.ID] = slices.Compact(secrets)
	return u.secrets[d.ID], nil
}

// publish returns the application for a snapshot. Each part that has not changed keeps its pointer.
func (a *application) publish(n *node, env *build.Environment, readOnly string) *source.Application {
	r, old := a.result, a.published
	manifests := *r.Manifests
	next := publication{built: r.Manifests}
	if n.err != nil {
		manifests.Errors, next.cycle = append(slices.Clone(manifests.Errors), n.err), n.err.Error()
	}
	if a.record != nil && len(a.record.Folders()) > 0 {
		manifests.Revision = env.Repositories.Commit(a.record.Folders()[0].Dir)
	}
	policy := &source.Policy{Namespace: r.Namespace, Rank: source.RankBuild, Rules: r.Rules, ReadOnly: readOnly}
	for _, d := range a.objects {
		if len(d.Fields) > 0 {
			if policy.Sensitive == nil {
				policy.Sensitive = map[*manifest.Object][][]string{}
			}
			policy.Sensitive[d.Object] = d.Fields
		}
	}
	next.Application = newApplication(n.name(), r, &manifests, policy)
	if old.Application != nil {
		if len(r.Manifests.Errors) > 0 { // the objects in force are of the last good commit
			manifests.Revision = old.Manifests.Revision
		}
		if old.built == next.built && old.cycle == next.cycle && old.Manifests.Revision == manifests.Revision {
			next.Manifests = old.Manifests
		}
		if reflect.DeepEqual(old.Policy, policy) {
			next.Policy = old.Policy
		}
		if *next.Application == *old.Application {
			next.Application = old.Application
		}
	}
	a.good, a.published = r, next
	return next.Application
}

func newApplication(name string, r *build.Result, manifests *manifest.Snapshot, policy *source.Policy) *source.Application {
	const maxReasons = 3
	a := &source.Application{Name: name, Manifests: manifests, Policy: policy}
	var reasons []string
	for _, u := range r.Uncovered {
		reasons, a.Flag = append(reasons, u.Reason), cmp.Or(a.Flag, u.Flag)
	}
	if more := len(reasons) - maxReasons; more > 0 {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", more))
	}
	a.Uncovered = strings.Join(reasons, "; ")
	return a
}

func sameSnapshot(a, b *source.Snapshot) bool {
	return reflect.DeepEqual(a.HelmReleases, b.HelmReleases) && slices.EqualFunc(a.Applications, b.Applications, func(a, b *source.Application) bool {
		// One that only says why something is not followed is made anew by each update.
		return a == b || len(a.Manifests.Objects) == 0 && reflect.DeepEqual(a, b)
	})
}
