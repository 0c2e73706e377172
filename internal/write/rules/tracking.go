package rules

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/deployer"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// Deployer returns the manager as which an object's application applies it, and the labels and annotations
// that it adds to every manifest.
func (s Subject) Deployer() (manager string, tracking knowntools.Metadata) {
	d := deployer.Of(s.Object.Application, s.Policy)
	if d.Manager == "helm" && bytes.Contains(s.Input.Desired, []byte(`"helm.toolkit.fluxcd.io/name":`)) {
		return "helm-controller", d.Tracking
	}
	return d.Manager, d.Tracking
}

// Mark is a label or an annotation.
type Mark struct {
	Path  fieldpath.Path
	Value string
}

// AbsentMarks returns, sorted, those of a deployer's labels and annotations that neither the object nor its
// manifest has. One that the manifest declares is a finding like any other. One that is ignored or accepted
// is left out.
func (s Subject) AbsentMarks(tracking knowntools.Metadata) (absent []Mark) {
	live := s.Input.Live.Metadata()
	declared := sync.OnceValue(func() metav1.ObjectMeta { return object.DecodeMetadata(s.Input.Desired) })
	for _, key := range slices.Sorted(maps.Keys(tracking.Annotations)) {
		if !metav1.HasAnnotation(live, key) && !metav1.HasAnnotation(declared(), key) {
			absent = append(absent, Mark{fields.Annotation(key), tracking.Annotations[key]})
		}
	}
	for _, key := range slices.Sorted(maps.Keys(tracking.Labels)) {
		if !metav1.HasLabel(live, key) && !metav1.HasLabel(declared(), key) {
			absent = append(absent, Mark{fieldpath.MakePathOrDie("metadata", "labels", key), tracking.Labels[key]})
		}
	}
	return s.withoutIgnored(absent, tracking)
}

// withoutIgnored keeps the marks whose absence no rule tolerates.
func (s Subject) withoutIgnored(marks []Mark, tracking knowntools.Metadata) []Mark {
	if len(marks) == 0 {
		return nil
	}
	in := s.Input
	in.Tracking, in.TrackingIsLost = tracking, true
	result, err := s.Comparator.Compare(in)
	tolerated := slices.Concat(result.Tolerated, s.Result.Tolerated)
	return slices.DeleteFunc(marks, func(mark Mark) bool {
		return err != nil || slices.ContainsFunc(tolerated, func(t compare.Tolerated) bool {
			return t.Rule != "" && fields.Within(mark.Path, t.Path)
		})
	})
}

// RemovedTracking returns the absent marks that are no findings, since nothing shows that the object ever had them.
// The reason, if there is one, says why `driftd undo` may not put them back by a write of their own.
func (s Subject) RemovedTracking() (removed []Mark, reason string) {
	// A deployer leaves no marks on a hook, or on what it only creates. A checkout may never have been deployed.
	if s.Input.Live == nil || s.Result.NoWrite != "" || s.basis() != fromRecord {
		return nil, ""
	}
	d := deployer.Of(s.Object.Application, s.Policy)
	found := compare.PathsOf(s.Result.Findings)
	removed = slices.DeleteFunc(s.AbsentMarks(d.Tracking), func(mark Mark) bool { return found.Has(mark.Path) })
	if len(removed) == 0 || d.IsReplaced(s.Input.Live) {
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
