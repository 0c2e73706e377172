package helm

import (
	"errors"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

var crdResource = informer.Resource{
	GroupVersionResource: schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	},
	Kind: "CustomResourceDefinition",
}

// isCRDFile reports whether Helm installs a file of a chart before the release itself.
func isCRDFile(name string) bool {
	return strings.HasPrefix(name, "crds/") &&
		slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(path.Ext(name)))
}

// isCRD is false of a CRD in an old API version, which cannot be compared with what the server has made of it.
func isCRD(o *manifest.Object) bool {
	return o.GroupVersionKind() == crdResource.GroupVersion().WithKind(crdResource.Kind) &&
		isValid(object.ID{Name: o.Name})
}

// crdWatch follows the metadata of the CRDs in charts' crds/ folders, to tell whether anything but Helm deploys them.
type crdWatch struct {
	informer *informer.Informer
	// installed has the releases of which a CRD has been seen live.
	installed sets.Set[releaseID]
}

// read returns why each CRD that is not a release's to answer for is left out, and whether any is still being read.
func (w *crdWatch) read(releases []*release) (reasons map[*manifest.Object]string, pending bool) {
	var names []string
	for _, r := range releases {
		for _, o := range r.crds.Objects {
			names = append(names, o.Name)
		}
	}
	selection := informer.Selection{}
	if len(names) > 0 {
		selection[""] = names
	}
	w.informer.Want(selection)

	reasons = map[*manifest.Object]string{}
	installed := sets.New[releaseID]()
	for _, r := range releases {
		var absent []*manifest.Object
		var deployer string
		for _, o := range r.crds.Objects {
			switch live, err := w.informer.Get("", o.Name); {
			case err != nil:
				pending = pending || errors.Is(err, informer.ErrPending)
				reasons[o] = "it is from crds/, and cannot be read: " + err.Error()
			case live == nil:
				absent = append(absent, o)
			case otherDeployer(live) != "":
				deployer = otherDeployer(live)
				reasons[o] = "it is from crds/, and " + deployer + " deploys it"
			default:
				installed.Insert(r.id)
			}
		}
		if w.installed.Has(r.id) {
			installed.Insert(r.id)
		}
		// No record says whether --skip-crds was given.
		for _, o := range absent {
			if deployer != "" {
				reasons[o] = "it is absent, and " + deployer + " deploys others from the same crds/"
			} else if r.deployed.revision == 1 && !installed.Has(r.id) {
				reasons[o] = "none of crds/ is installed, as after --skip-crds"
			}
		}
	}
	w.installed = installed
	return reasons, pending
}

// otherDeployer names what keeps a CRD up to date in place of a chart's crds/, or returns "".
func otherDeployer(live *object.Live) string {
	release := knowntools.HelmReleaseOf(live.Metadata())
	if release.Name != "" { // Helm marks only what is in a manifest
		return "the release " + release.String()
	}
	for _, m := range live.Managers {
		isHelm := strings.Contains(m.Name, "helm") // also Flux's helm-controller, and Terraform's provider
		// People upgrade CRDs with kubectl replace, since many are too large for kubectl apply.
		isEditor := knowntools.New(nil).Manager(m.Name, m.IsApply()).Class == knowntools.Person &&
			m.Name != "kubectl-replace"
		// An operator may install its own schemas, or point the conversion at its own Service.
		isOperator := !isEditor && slices.ContainsFunc([]string{"versions", "strategy", "service"}, m.Mentions)
		if !isHelm && (m.Mentions("group") || isOperator) {
			return m.Name
		}
	}
	return ""
}
