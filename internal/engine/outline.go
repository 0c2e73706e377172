package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// indirections are kinds that stand for workloads which the manifests do not hold.
var indirections = map[schema.GroupKind]string{
	{Group: "argoproj.io", Kind: "Application"}:                   "Argo CD Applications",
	{Group: "argoproj.io", Kind: "ApplicationSet"}:                "Argo CD ApplicationSets",
	{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}:        "Flux HelmReleases",
	{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}: "Flux Kustomizations",
}

// sketch returns the outline of the report for the next snapshot.
func (p *planner) sketch(next *manifest.Snapshot) outline {
	o := outline{complete: true, revision: next.Revision, loadedAt: p.outline.loadedAt, kinds: slices.Collect(maps.Values(p.kinds))}
	if next != p.snapshot && len(next.Errors) == 0 {
		o.loadedAt = time.Now().UTC().Truncate(time.Second)
	}
	for _, err := range next.Errors {
		o.errors = append(o.errors, report.Error{Reason: err.Reason, Message: err.Err.Error(), Source: err.Source.String()})
	}
	for _, s := range next.Skipped {
		skipped := report.Skipped{Source: s.Source.String(), Reason: s.Reason}
		if m := s.Object; m != nil {
			skipped.Object = strings.TrimRight(object.ID{Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}.String(), "/ ")
		}
		o.skipped = append(o.skipped, skipped)
	}
	for _, k := range o.kinds {
		if what, indirect := indirections[k.gvk.GroupKind()]; indirect {
			o.notes = append(o.notes, fmt.Sprintf("The manifests hold %s. The workloads behind them are not covered: "+
				"to have those judged, give driftd their rendered manifests too.", what))
		}
		if k.err == nil && k.schema == nil {
			o.notes = append(o.notes, fmt.Sprintf("The API server publishes no schema for %s, so its defaults and list keys are not known.", k.gvk.GroupKind()))
		}
	}
	slices.Sort(o.notes)
	o.notes = slices.Compact(o.notes)
	return o
}
