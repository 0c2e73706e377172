// Package flux builds a Flux Kustomization as kustomize-controller does.
package flux

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/pkg/object"
)

const (
	sourceGroup   = "source.toolkit.fluxcd.io"
	gitRepository = "GitRepository"
)

// The kinds that say what Flux deploys.
var (
	Kustomization     = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	HelmRelease       = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}
	ArtifactGenerator = schema.GroupKind{Group: "source.extensions.fluxcd.io", Kind: "ArtifactGenerator"}
	ResourceSet       = schema.GroupKind{Group: "fluxcd.controlplane.io", Kind: "ResourceSet"}
)

type kustomization struct {
	Spec spec `json:"spec"`
}

// specOf leaves out a value of the wrong type, which the Kustomization's build reports.
func specOf(content []byte) spec {
	var k kustomization
	_ = build.Decode(content, &k)
	return k.Spec
}

type spec struct {
	SourceRef  reference        `json:"sourceRef"`
	Path       string           `json:"path"`
	DependsOn  []reference      `json:"dependsOn"`
	KubeConfig *json.RawMessage `json:"kubeConfig"`

	TargetNamespace         string            `json:"targetNamespace"`
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Patches                 []patch           `json:"patches"`
	PatchesStrategicMerge   []json.RawMessage `json:"patchesStrategicMerge"`
	PatchesJSON6902         []jsonPatch       `json:"patchesJson6902"`
	Images                  []types.Image     `json:"images"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
	BuildMetadata           []string          `json:"buildMetadata"`

	PostBuild      *postBuild          `json:"postBuild"`
	CommonMetadata metadata            `json:"commonMetadata"`
	Ignore         []source.FluxIgnore `json:"ignore"`
}

type reference struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// id returns the source that an object in namespace refers to.
func (r reference) id(namespace string) object.ID {
	return object.ID{Group: sourceGroup, Kind: r.Kind, Namespace: cmp.Or(r.Namespace, namespace), Name: r.Name}
}

type patch struct {
	Patch  string          `json:"patch"`
	Target *types.Selector `json:"target"`
}

type jsonPatch struct {
	Patch  json.RawMessage `json:"patch"`
	Target *types.Selector `json:"target"`
}

type metadata struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// builder builds one Kustomization.
type builder struct {
	*build.Context
	spec spec
}

// Build is the build.Builder for a Kustomization. With no checkout, it builds the artifact that Flux applied.
func Build(ctx context.Context, c *build.Context) error {
	var k kustomization
	if err := c.App.Decode(&k); err != nil {
		return err
	}
	b := &builder{Context: c, spec: k.Spec}
	if b.spec.KubeConfig != nil {
		return build.Uncoveredf("another cluster: it has a kubeConfig")
	}
	b.Result.Namespace = cmp.Or(b.spec.TargetNamespace, b.Result.Namespace)
	from, dir, openErr := b.openPath(ctx)
	variables, err := b.variables(ctx) // read in any case, to hide them in Flux's own messages
	if err := cmp.Or(openErr, err); err != nil {
		return err
	}
	if err := b.kustomize(ctx, from, dir); err != nil {
		return err
	}
	b.postBuild(ctx, variables)
	b.Result.HideSecrets(b.inheritedSecrets())
	b.ignoreDisabled()
	return b.addIgnoreRules()
}

// openPath returns the files of the Kustomization's source, and its folder among them.
func (b *builder) openPath(ctx context.Context) (from *artifact, dir string, err error) {
	if b.applied() {
		from, err = b.openApplied(ctx)
	} else {
		from, err = b.open(ctx, b.spec.SourceRef, b.App.ID.Namespace, 0)
	}
	if err != nil {
		return nil, "", err
	}
	dir, err = build.FindDir(from.Inputs, b.spec.Path)
	if kind := b.spec.SourceRef.Kind; err != nil && !b.applied() && (kind == "OCIRepository" || kind == "Bucket") {
		err = fmt.Errorf("%w (if the %s is made from a subfolder, name that with --repo)", err, kind)
	}
	return from, dir, err
}

// inheritedSecrets returns the values from Secrets that another Kustomization
// substituted into this one, if they are in a field that changes its objects.
func (b *builder) inheritedSecrets() []string {
	for _, field := range []string{
		"targetNamespace", "namePrefix", "nameSuffix", "images", "commonMetadata",
		"patches", "patchesStrategicMerge", "patchesJson6902",
	} {
		if secret.Overlaps(b.App.Fields, "spec", field) {
			return b.App.Secrets
		}
	}
	return nil
}

// Sources returns the source that a Kustomization is built from.
func Sources(d *build.Declared) []object.ID {
	return []object.ID{specOf(d.JSON()).SourceRef.id(d.ID.Namespace)}
}

// DependsOn returns the Kustomizations that d waits for.
func DependsOn(d *build.Declared) (ids []object.ID) {
	for _, ref := range specOf(d.JSON()).DependsOn {
		ids = append(ids, object.NewID(Kustomization, cmp.Or(ref.Namespace, d.ID.Namespace), ref.Name))
	}
	return ids
}

// ExpectedPaths returns the paths that a Kustomization or an ArtifactGenerator expects in Flux's own source.
func ExpectedPaths(d *build.Declared) (paths []string) {
	switch d.ID.GroupKind() {
	case Kustomization:
		var k kustomization
		err := d.Decode(&k)
		if ref := k.Spec.SourceRef; err == nil && ref.Kind != externalArtifact && ref.Name == repository.FluxSystem {
			paths = append(paths, path.Clean(strings.TrimLeft(k.Spec.Path, "/")))
		}
	case ArtifactGenerator:
		var g generator
		_ = d.Decode(&g) // the builds that use it report the error
		for _, artifact := range g.Spec.Artifacts {
			for _, c := range artifact.Copy {
				alias, pattern := splitAlias(c.From)
				if source, _ := g.source(alias); source.Name == repository.FluxSystem {
					paths = append(paths, literalPrefix(pattern))
				}
			}
		}
	}
	return paths
}
