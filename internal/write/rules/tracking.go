package rules

import (
	"bytes"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Deployer returns the manager as which an object's application applies it, and the labels and annotations
// that it adds to every manifest. Argo CD's depend on its settings, so only what it rendered itself has them.
func (s Subject) Deployer() (manager string, tracking knowntools.Metadata) {
	kind, application, _ := strings.Cut(s.Object.Application, ":")
	namespace, name, _ := strings.Cut(application, "/")
	if t, ok := tools[kind]; ok {
		manager = t.managers[0]
	}
	switch kind {
	case "helm":
		tracking = HelmTracking(types.NamespacedName{Namespace: s.Policy.Namespace, Name: name})
		if bytes.Contains(s.Input.Desired, []byte(`"helm.toolkit.fluxcd.io/name":`)) {
			manager = "helm-controller"
		}
	case "flux":
		tracking.Labels = map[string]string{fluxName: name, fluxNamespace: namespace}
	}
	return manager, tracking
}

// HelmReleaseOf returns an object's Helm release, which has no name if there is none.
func HelmReleaseOf(live *object.Live) types.NamespacedName {
	annotations := live.Metadata().Annotations
	return types.NamespacedName{Name: annotations[helmName], Namespace: annotations[helmNamespace]}
}

// HelmTracking returns the label and the annotations without which the next `helm upgrade` refuses an object.
func HelmTracking(release types.NamespacedName) knowntools.Metadata {
	return knowntools.Metadata{
		Labels:      map[string]string{"app.kubernetes.io/managed-by": "Helm"},
		Annotations: map[string]string{helmName: release.Name, helmNamespace: release.Namespace},
	}
}

// AddTracking returns tracking with the deployers' labels and annotations that the writes to undo removed.
func (s Selection) AddTracking(tracking knowntools.Metadata) knowntools.Metadata {
	for i, reason := range s.reasons {
		if reason == "" {
			tracking = merged(tracking, s.of.edits[i].lostTracking)
		}
	}
	return tracking
}

func merged(a, b knowntools.Metadata) knowntools.Metadata {
	union := func(a, b map[string]string) map[string]string {
		if len(b) == 0 {
			return a
		}
		both := maps.Clone(b)
		maps.Copy(both, a)
		return both
	}
	return knowntools.Metadata{Labels: union(a.Labels, b.Labels), Annotations: union(a.Annotations, b.Annotations)}
}

// findLostTracking returns the deployers' labels and annotations that the write removed, unless it was a deployer's own.
func (t *transition) findLostTracking() (lost knowntools.Metadata) {
	if t.trace.Deployer {
		return lost
	}
	tools := t.Comparator.Tools()
	lostFrom := func(was, is map[string]string) map[string]string {
		maps.DeleteFunc(was, func(key, value string) bool {
			_, isKept := is[key]
			return isKept || tools.Key(key).Role != knowntools.TrackingKey && !tools.IsStamp(key, value)
		})
		return was
	}
	was, is := t.before.live.Metadata(), t.Input.Live.Metadata()
	return knowntools.Metadata{Labels: lostFrom(was.Labels, is.Labels), Annotations: lostFrom(was.Annotations, is.Annotations)}
}
