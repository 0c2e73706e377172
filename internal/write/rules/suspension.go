package rules

import (
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/compare"
)

// suspensions lists the ways in which people stop a deployer, so as to edit what it deploys.
var suspensions = []struct {
	kinds string
	path  fieldpath.Path
	// value is the live one that means suspended. Nil stands for an absent field.
	value any
}{
	{"*.toolkit.fluxcd.io", fieldpath.MakePathOrDie("spec", "suspend"), true},
	{"Application.argoproj.io", fieldpath.MakePathOrDie("spec", "syncPolicy", "automated"), nil},
	{"Application.argoproj.io", fieldpath.MakePathOrDie("spec", "syncPolicy", "automated", "enabled"), false},
	{"Application.argoproj.io", fieldpath.MakePathOrDie("spec", "syncPolicy", "automated", "selfHeal"), false},
	{"Application.argoproj.io", fieldpath.MakePathOrDie("spec", "syncPolicy", "automated", "selfHeal"), nil},
	{"Application.argoproj.io", fields.Annotation("argocd.argoproj.io/skip-reconcile"), "true"},
}

// controls lists the fields that say how far a deployer keeps to its source. People change them to pause it in part.
var controls = []struct {
	kinds string
	path  fieldpath.Path
}{
	{"HelmRelease.helm.toolkit.fluxcd.io", fieldpath.MakePathOrDie("spec", "driftDetection")},
	{"Kustomization.kustomize.toolkit.fluxcd.io", fieldpath.MakePathOrDie("spec", "ignore")},
	{"Application.argoproj.io", fieldpath.MakePathOrDie("spec", "ignoreDifferences")},
	{"ApplicationSet.argoproj.io", fieldpath.MakePathOrDie("spec", "template", "spec", "syncPolicy", "automated")},
	{"AppProject.argoproj.io", fieldpath.MakePathOrDie("spec", "syncWindows")},
}

// fluxSkips are the marks for which Flux or Flux Operator leaves a live object as it is, whoever set them.
var fluxSkips = []knowntools.Mark{
	knowntools.FluxMark("kustomize.toolkit.fluxcd.io/reconcile", "disabled"),
	knowntools.FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Ignore"),
	knowntools.FluxMark("helm.toolkit.fluxcd.io/driftDetection", "disabled"),
	knowntools.FluxMark("fluxcd.controlplane.io/reconcile", "disabled"),
}

// suspension leaves every finding of an object whose deployer someone has suspended.
func (w *Write) suspension(compare.Finding) string { return w.suspended() }

// findSuspension says how someone has suspended the deployer of the object, or one that it configures, or
// returns "". A repair would resume that deployer, which would then wipe out the edits that it was suspended for.
func (w *Write) findSuspension() string {
	if !w.repair {
		return ""
	}
	metadata := knowntools.MetadataOf(w.Input.Live.Metadata())
	if mark := knowntools.FindMark(fluxSkips, metadata); mark != "" {
		return "it is suspended by " + mark + "; resuming it is for whoever did that"
	}
	kind := w.Input.ID.GroupKind().String()
	for _, c := range controls {
		isChanged := func(f compare.Finding) bool {
			return f.Class != compare.Deployer && (fields.Within(f.Path, c.path) || fields.Within(c.path, f.Path))
		}
		if wildcard.Match(c.kinds, kind) && slices.ContainsFunc(w.Result.Findings, isChanged) {
			return "it is paused by hand, at " + c.path.String() + "; resuming it is for whoever did that"
		}
	}
	for _, s := range suspensions {
		if !wildcard.Match(s.kinds, kind) {
			continue
		}
		have, _ := fields.Lookup(w.Live, s.path)
		want, _ := fields.Lookup(w.Declared, s.path)
		// A tool's own key may be bookkeeping, and so have no finding.
		i := slices.IndexFunc(w.Result.Findings, func(f compare.Finding) bool { return fields.Within(s.path, f.Path) })
		byHand := i >= 0 && w.Result.Findings[i].Class != compare.Deployer || i < 0 && have != nil
		if byHand && reflect.DeepEqual(have, s.value) && !reflect.DeepEqual(want, s.value) {
			return "it is suspended by hand, at " + s.path.String() + "; resuming it is for whoever did that"
		}
	}
	return ""
}
