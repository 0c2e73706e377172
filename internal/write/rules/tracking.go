package rules

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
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
		tracking = knowntools.HelmTracking(types.NamespacedName{Namespace: s.Policy.Namespace, Name: name})
		if bytes.Contains(s.Input.Desired, []byte(`"helm.toolkit.fluxcd.io/name":`)) {
			manager = "helm-controller"
		}
	case "flux":
		tracking.Labels = map[string]string{knowntools.FluxName: name, knowntools.FluxNamespace: namespace}
	}
	return manager, tracking
}

// Mark is a label or an annotation.
type Mark struct {
	Path  fieldpath.Path
	Value string
}

// AbsentMarks returns, sorted, those of a deployer's labels and annotations that neither the object nor its
// manifest has. One that the manifest declares is a finding like any other. One that is ignored is left out.
func (s Subject) AbsentMarks(tracking knowntools.Metadata) (absent []Mark) {
	live := s.Input.Live.Metadata()
	declared := sync.OnceValue(func() metav1.ObjectMeta { return object.DecodeMetadata(s.Input.Desired) })
	for _, key := range slices.Sorted(maps.Keys(tracking.Annotations)) {
		if !metav1.HasAnnotation(live, key) && !metav1.HasAnnotation(declared(), key) {
			absent = append(absent, Mark{annotation(key), tracking.Annotations[key]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tracking.Labels)) {
		if !metav1.HasLabel(live, key) && !metav1.HasLabel(declared(), key) {
			absent = append(absent, Mark{fieldpath.MakePathOrDie("metadata", "labels", key), tracking.Labels[key]})
		}
	}
	return s.withoutIgnored(absent)
}

// withoutIgnored keeps the marks whose absence would be drift if the manifest declared them.
func (s Subject) withoutIgnored(marks []Mark) []Mark {
	if len(marks) == 0 {
		return nil
	}
	content, _ := object.Decode(s.Input.Desired) // the comparison has read it
	for _, mark := range marks {
		section, key := fields.LastName(fields.Parent(mark.Path)), fields.LastName(mark.Path)
		entries := map[string]any{key: mark.Value}
		maps.Copy(entries, fields.At[map[string]any](content, "metadata."+section))
		_ = unstructured.SetNestedField(content, entries, "metadata", section) // metadata is a map, or absent
	}
	marked := s.Input
	marked.Desired, _ = json.Marshal(content) // it was decoded from JSON
	result, err := s.Comparator.Compare(marked)
	return slices.DeleteFunc(marks, func(mark Mark) bool {
		return err != nil || slices.ContainsFunc(result.Tolerated, func(t compare.Tolerated) bool {
			return t.Rule != "" && fields.Within(mark.Path, t.Path)
		})
	})
}

// RemovedTracking returns the marks that the object's deployer put on it, and that are gone. They are no findings.
// The reason, if there is one, says why `driftd undo` may not put them back by a write of their own.
func (s Subject) RemovedTracking() (removed []Mark, reason string) {
	// A deployer leaves no marks on a hook, or on what it only creates. A checkout may never have been deployed.
	if s.Input.Live == nil || s.Result.NoWrite != "" || s.basis() != fromRecord {
		return nil, ""
	}
	_, tracking := s.Deployer()
	removed = s.AbsentMarks(tracking)
	// To remove the marks and apply the object with another tool is how it is moved there.
	if len(removed) == 0 || s.isAppliedByAnother() {
		return nil, ""
	}
	w, err := NewWrite(s, ForRepair)
	if err != nil {
		return removed, err.Error()
	}
	return removed, cmp.Or(s.UndoRefusal(), w.suspended())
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

// findLostTracking returns the deployers' labels and annotations that the
// write removed, unless it was a deployer's own.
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
	lost.Labels, lost.Annotations = lostFrom(was.Labels, is.Labels), lostFrom(was.Annotations, is.Annotations)
	return lost
}
