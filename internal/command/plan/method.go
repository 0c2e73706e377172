package plan

import (
	"cmp"
	"encoding/json"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/detect/deployer"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// method is the way in which a deployer writes an object.
type method struct {
	style style
	// manager is the deployer's name in managedFields.
	manager string
	// forces is set for a server-side apply that takes other managers' fields, and does not fail on them.
	forces bool
	// absorbs is the prefix of the managers whose fields the deployer takes over first, and so removes.
	absorbs string
}

type style uint8

const (
	// unknownStyle is taken to undo every edit.
	unknownStyle style = iota
	// replace undoes every edit.
	replace
	// threeWay is kubectl's client-side apply: a patch made from the old manifest, the new one and the live object.
	threeWay
	// helmUpdate is threeWay for a built-in kind. For any other it never looks at the live object.
	helmUpdate
	serverSide
	// skip writes nothing.
	skip
)

// methods has what each deployer does, by its manager's name and operation.
var methods = map[[2]string]method{
	{"kubectl-client-side-apply", "Update"}: {style: threeWay},
	{"kubectl", "Apply"}:                    {style: serverSide},
	{"helm", "Update"}:                      {style: helmUpdate},
	{"helm", "Apply"}:                       {style: serverSide},
	{"helm-controller", "Update"}:           {style: helmUpdate},
	{"helm-controller", "Apply"}:            {style: serverSide, forces: true},
	{"kustomize-controller", "Apply"}:       {style: serverSide, forces: true, absorbs: "kubectl"},
	{"argocd-controller", "Update"}:         {style: threeWay},
	{"argocd-controller", "Apply"}:          {style: serverSide, forces: true, absorbs: "kubectl-client-side-apply"},
	{knowntools.ApplyManager, "Apply"}:      {style: replace},
}

// mergeMarks has the mark with which Flux leaves other managers their fields.
var mergeMarks = []knowntools.Mark{knowntools.FluxMark("kustomize.toolkit.fluxcd.io/ssa", "Merge")}

// managerOf returns the beginning of the manager names that an application is deployed under.
func managerOf(a *source.Application) string { return deployer.Of(a.Name, a.Policy).Manager }

// lastDeployer returns the latest of the entries that is of a known deployer, and could be the application's.
func lastDeployer(deployed *source.Application, entries []object.Manager) (last object.Manager) {
	for _, m := range entries {
		_, known := methods[[2]string{m.Name, m.Operation}]
		if known && strings.HasPrefix(m.Name, managerOf(deployed)) && m.Unix >= last.Unix {
			last = m
		}
	}
	return last
}

// methodOf tells how a release's deployer writes a live object: as it did last, unless its record says otherwise.
func methodOf(r *release, live *object.Live) method {
	deployed := r.deployed
	last := cmp.Or(lastDeployer(deployed, live.Managers), r.lastDeployer) // edits may have taken all of its entry
	if last.Name == "" && deployed.Tool() == appname.Helm {
		last.Name = "helm"
	}
	if last.Name == "" && deployed.Tool() == appname.Flux { // it has only one way
		last.Name, last.Operation = "kustomize-controller", "Apply"
	}
	if deployed.Policy.Operation != "" {
		last.Operation = deployed.Policy.Operation
	}
	found := methods[[2]string{last.Name, last.Operation}]
	found.manager = last.Name
	switch marks := knowntools.MetadataOf(live.Metadata()); last.Name {
	case "kustomize-controller":
		if knowntools.FindMark(mergeMarks, marks) != "" {
			found.absorbs = ""
		}
		if knowntools.FindMark(knowntools.FluxSkips, marks) != "" {
			found.style = skip
		}
	case "argocd-controller":
		if strings.Contains(marks.Annotations["argocd.argoproj.io/sync-options"], "Replace=true") {
			found.style = replace
		}
	}
	return found
}

// helmRefuses reports whether Helm would fail rather than take over an object that its release lacks. Flux's
// helm-controller takes it over.
// A CustomResourceDefinition may come from the chart's crds folder, which an upgrade passes over.
func helmRefuses(r *release, id object.ID, live *object.Live) bool {
	byHelmItself := r.deployed.Tool() == appname.Helm && r.lastDeployer.Name != "helm-controller"
	if !byHelmItself || id.GroupKind() == manifest.CRDKind {
		return false
	}
	meta := live.Metadata()
	_, own := appname.Split(r.deployed.Name)
	return meta.Labels[knowntools.ManagedBy] != "Helm" ||
		meta.Annotations[knowntools.HelmReleaseName] != own.Name ||
		meta.Annotations[knowntools.HelmReleaseNamespace] != r.deployed.Policy.Namespace
}

// patch returns what the deployer's patch makes of the live object, before the server fills in any default.
func (m method) patch(kind schema.GroupVersionKind, deployed, proposed, live []byte) (map[string]any, error) {
	proposed, err := m.withMarks(proposed)
	if err != nil {
		return nil, err
	}
	var patch, patched []byte
	if typed, notBuiltIn := scheme.Scheme.New(kind); notBuiltIn == nil {
		meta, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return nil, err
		}
		patch, err = strategicpatch.CreateThreeWayMergePatch(deployed, proposed, live, meta, true)
		if err != nil {
			return nil, err
		}
		patched, err = strategicpatch.StrategicMergePatchUsingLookupPatchMeta(live, patch, meta)
		if err != nil {
			return nil, err
		}
		return object.Decode(patched)
	}
	if m.style == helmUpdate && kind.Kind != "CustomResourceDefinition" {
		patch, err = jsonpatch.CreateMergePatch(deployed, proposed)
	} else {
		patch, err = jsonmergepatch.CreateThreeWayJSONMergePatch(deployed, proposed, live)
	}
	if err != nil {
		return nil, err
	}
	patched, err = jsonpatch.MergePatch(live, patch)
	if err != nil {
		return nil, err
	}
	return object.Decode(patched)
}

// withMarks adds the maps in which the deployer puts its own marks. A patch deletes
// a map that the new manifest lacks, with all that people have added to it.
func (m method) withMarks(proposed []byte) ([]byte, error) {
	content, err := object.Decode(proposed)
	if err != nil {
		return nil, err
	}
	metadata := fields.AsMap(content["metadata"])
	for _, name := range []string{"annotations", "labels"} {
		if metadata != nil && metadata[name] == nil && (name == "annotations" || m.style == helmUpdate) {
			metadata[name] = map[string]any{}
		}
	}
	return json.Marshal(content)
}
