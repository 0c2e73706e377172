package source

import "sigs.k8s.io/kustomize/api/types"

// HelmRelease asks for a Helm release to be followed, with the settings of the controller that installs it.
type HelmRelease struct {
	// Namespace is the one that holds the release's records, and Name is the release's.
	Namespace, Name string
	// Origin names the controller's object, as in "HelmRelease apps/web".
	Origin string
	// Ignore has the differences that the controller tolerates.
	Ignore []FluxIgnore
	// Values says where the release's values come from. It is nil if that is not known.
	Values *HelmValues
	// Secrets are the values from Secrets that reach the release's values. They are masked wherever they land.
	Secrets []string
	// ReadOnly and HealedBy go into the release's Policy, and Behind into its Application.
	ReadOnly, HealedBy, Behind string
}

// HelmValues is what a Flux HelmRelease says of the sources of its values.
type HelmValues struct {
	// Inline has the scalars in spec.values, by their dotted paths.
	Inline map[string]string
	// SecretTargets are the targetPaths that Secrets fill.
	SecretTargets []string
	// SecretFile is set if a Secret supplies a whole file of values, and ConfigMap if a ConfigMap supplies any.
	SecretFile, ConfigMap bool
}

// FluxIgnore is an entry of a Kustomization's ignore, or of a HelmRelease's driftDetection.ignore.
type FluxIgnore struct {
	// Paths are JSON pointers. The empty one stands for the whole object.
	Paths []string `json:"paths"`
	// Target selects objects. Nil selects all.
	Target *types.Selector `json:"target"`
}
