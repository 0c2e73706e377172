package helm

import (
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

// view is what is asked for and what can be read, at one moment. It says what is not covered, and why.
type view struct {
	options             *Options
	declared            map[releaseID]source.HelmRelease
	secrets, configMaps *listing
}

func (v view) declares(id releaseID) bool {
	_, ok := v.declared[id]
	return ok
}

func (v view) wants(id releaseID) bool { return v.declares(id) || anyMatches(v.options.Patterns, id) }

// inScope reports whether a release may deploy to the namespace that is asked for. r is nil if it has no record.
func (v view) inScope(id releaseID, r *release) bool {
	namespace := v.options.Scope.Namespace
	if v.options.includesByName(id) {
		return true
	}
	isThere := func(o *manifest.Object) bool { return o.Namespace == namespace }
	return r != nil && (r.namespace == namespace || slices.ContainsFunc(r.manifests.Objects, isThere))
}

// errorFor says why a known release's records cannot be seen, or returns nil.
func (v view) errorFor(r *release) error {
	if r.storage == secrets {
		return v.secrets.errorIn(r.id.namespace)
	}
	return v.configMaps.errorIn(r.id.namespace)
}

// absent explains a release that is declared, and has no record.
func (v view) absent(id releaseID) applicationInput {
	switch err := v.secrets.errorIn(id.namespace); {
	case err == nil:
		return applicationInput{absent: "the namespace " + id.namespace + " has no record of it: it is not installed"}
	case apierrors.IsForbidden(err) && !Names(v.options.Patterns, id.application()):
		// Many who follow a GitOps repository may not read Secrets.
		return applicationInput{
			absent: "this identity may not list the Secrets in " + id.namespace + ", where Helm records it",
		}
	default:
		return applicationInput{err: err}
	}
}

// errors returns the failures that leave it unknown which releases a pattern selects.
func (v view) errors() []*manifest.Error {
	var failures []*manifest.Error
	seen := sets.New[string]()
	add := func(namespace string, err error) {
		if !seen.Has(err.Error()) {
			seen.Insert(err.Error())
			failures = append(failures, releaseID{namespace, "*"}.failure(informer.Reason(err),
				fmt.Errorf("cannot look for Helm releases: %w", err)))
		}
	}
	// Where Secrets are forbidden and ConfigMaps hold records, that is Helm's storage.
	inConfigMaps := sets.New[string]()
	for id := range v.configMaps.records {
		inConfigMaps.Insert(id.namespace, informer.AllNamespaces)
	}
	if l := v.secrets; l.refusal != nil && len(l.readable) == 0 && !inConfigMaps.Has(informer.AllNamespaces) &&
		!v.options.Scope.Implied {
		add(informer.AllNamespaces, l.refusal)
	}
	for _, l := range []*listing{v.secrets, v.configMaps} {
		for _, namespace := range slices.Sorted(maps.Keys(l.failed)) {
			err := l.failed[namespace]
			named := slices.ContainsFunc(v.options.Patterns, func(p Pattern) bool { return p.Namespace() == namespace })
			switch {
			case namespace != informer.AllNamespaces && !v.options.selectsNamespace(namespace):
				// Each declared release has its own error.
			case !apierrors.IsForbidden(err), l == v.secrets && named && !inConfigMaps.Has(namespace):
				add(namespace, err)
			}
		}
	}
	return failures
}

// notes returns the remarks on coverage.
func (v view) notes(
	releases []*release, live map[releaseID]source.HelmRelease, leftOut map[*manifest.Object]string,
) []string {
	var notes []string
	if l := v.secrets; l.refusal != nil && len(l.readable) > 0 && v.options.Scope.Namespace == "" {
		notes = append(notes, "Helm releases were looked for only in "+phrase.List(l.readable)+
			": this identity may not list Secrets everywhere. "+
			"Name any other namespace with --helm-releases=NAMESPACE/*")
	}
	if unread := slices.DeleteFunc(slices.Clone(v.secrets.readable),
		func(n string) bool { return v.configMaps.errorIn(n) == nil }); len(unread) > 0 {
		notes = append(notes, "Helm releases that are stored in ConfigMaps were not looked for in "+phrase.List(unread))
	} else if v.configMaps.refusal != nil && v.secrets.refusal == nil {
		notes = append(notes, "Helm releases that are stored in ConfigMaps were not looked for everywhere: "+
			"this identity may not list those")
	}
	switch installed := slices.ContainsFunc(releases, func(r *release) bool { return !r.uninstalled }); {
	case installed || !slices.Contains(v.options.Patterns, Any()):
	case v.options.Scope.Implied && v.secrets.refusal != nil && len(v.secrets.readable) == 0:
		notes = append(notes,
			"Helm releases were not looked for: this identity may not list the Secrets that record them")
	case !v.options.Scope.Implied && v.secrets.canRead(""):
		notes = append(notes, "found no Helm release")
	}

	var misnamed, shadowed, fluxUnread, marked, unmanaged []string
	for _, r := range slices.Concat(v.secrets.misnamed, v.configMaps.misnamed) {
		if v.wants(r.release) {
			misnamed = append(misnamed, r.storage.kind+" "+r.release.namespace+"/"+r.name)
		}
	}
	for _, r := range releases {
		for _, s := range r.manifests.Skipped {
			if s.Object != nil {
				marked = append(marked, s.Object.Kind+" "+s.Object.Name+" of "+r.id.String())
			}
		}
		if slices.ContainsFunc(r.unmanaged(), func(o *manifest.Object) bool { return leftOut[o] != "" }) {
			unmanaged = append(unmanaged, r.id.String())
		}
		if r.storage == secrets && len(v.configMaps.records[r.id]) > 0 {
			shadowed = append(shadowed, r.id.String())
		}
		if helmRelease, ok := live[r.id]; ok && helmRelease.Name == "" {
			fluxUnread = append(fluxUnread, r.id.String())
		}
	}
	slices.Sort(misnamed)
	for _, note := range []struct {
		format string
		names  []string
	}{
		{"left out, since Helm would not give a record that name: %s", misnamed},
		{"records in ConfigMaps are left out for Helm releases that have records in Secrets: %s", shadowed},
		{"deployed by Helm and not judged (--verbose says why): %s", marked},
		{"some hooks or CRDs from crds/ are not judged (--verbose says why) in: %s", unmanaged},
		{"Flux's HelmReleases cannot be read, so their ignore rules do not apply and nothing is repaired in: %s",
			fluxUnread},
	} {
		if len(note.names) > 0 {
			notes = append(notes, fmt.Sprintf(note.format, phrase.List(note.names)))
		}
	}
	return notes
}
