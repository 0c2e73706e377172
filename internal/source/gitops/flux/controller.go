package flux

import (
	"context"
	"regexp"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/pkg/object"
)

const controllerName = "kustomize-controller"

var (
	deployment   = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	fluxInstance = schema.GroupKind{Group: ResourceSet.Group, Kind: "FluxInstance"}

	strictGate    = regexp.MustCompile(`StrictPostBuildSubstitutions=(true|false)`)
	controllerTag = regexp.MustCompile(`"image":"[^"]*kustomize-controller:(v[\d.]+)`)
	// distribution matches a FluxInstance's version, if that keeps to one minor version.
	// Flux 2.N has kustomize-controller 1.N.
	distribution = regexp.MustCompile(`"distribution":\{[^}]*"version":"[~v]?2\.(\d+)`)
)

// controller is the JSON of kustomize-controller's Deployment, or of a FluxInstance. It is nil if neither is known.
type controller []byte

func (b *builder) declaredController(ctx context.Context) controller {
	found := b.Select(ctx, deployment, func(id object.ID) bool { return id.Name == controllerName })
	if len(found) == 0 {
		found = b.Select(ctx, fluxInstance, func(object.ID) bool { return true })
	}
	if len(found) == 0 {
		return nil
	}
	return found[len(found)-1].JSON()
}

// runningController prefers the live Deployment, which costs a watch.
func (b *builder) runningController(ctx context.Context) controller {
	if live, _ := b.LiveSpec(ctx, object.NewID(deployment, repository.FluxSystem, controllerName)); live != nil {
		return live.Body
	}
	return b.declaredController(ctx)
}

// atLeast reports whether the controller has this version or a later one. An unknown version counts as the newest.
func (c controller) atLeast(least string) bool {
	text := ""
	if tag := controllerTag.FindSubmatch(c); tag != nil {
		text = string(tag[1])
	} else if minor := distribution.FindSubmatch(c); minor != nil {
		text = "1." + string(minor[1]) + ".999"
	}
	v, err := version.ParseGeneric(text)
	return err != nil || v.AtLeast(version.MustParseGeneric(least))
}

// isStrict reports whether a variable with no value and no default is an error.
func (c controller) isStrict() bool {
	if gates := strictGate.FindAllSubmatch(c, -1); gates != nil {
		return string(gates[len(gates)-1][1]) == "true"
	}
	return c.atLeast("1.9.0")
}

// mergesImages reports whether an item of spec.images is merged into the folder's item of that name, or replaces it.
func (c controller) mergesImages() bool { return c.atLeast("1.9.4") }
