package helm

import (
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// hideValues tells a policy which of a release's values are secret. It takes them from the deployed record, into
// which Flux has merged valuesFrom. That needs no access to those Secrets, and holds after they have changed.
func hideValues(policy *source.Policy, r *release, helmRelease source.HelmRelease, objects []*manifest.Object) {
	fromSecrets := map[string]string{}
	for path, text := range secret.Scalars(r.deployed.values) {
		may, must := cameFromSecret(r, helmRelease.Values, path, text)
		if must {
			fromSecrets[path] = text
		}
		if may || secret.IsCredential(path, text) {
			if policy.Secrets == nil {
				policy.Secrets = map[string]string{}
			}
			policy.Secrets[path] = text
		}
	}

	id := object.ID{Namespace: r.namespace, Name: r.id.name}
	texts := slices.Concat(helmRelease.Secrets, secret.Elusive(id, fromSecrets))
	if len(texts) == 0 {
		return
	}
	for _, o := range objects {
		if steps := secret.Find(o.JSON(), texts); len(steps) > 0 {
			if policy.Sensitive == nil {
				policy.Sensitive = map[*manifest.Object][][]string{}
			}
			policy.Sensitive[o] = steps
		}
	}
}

// cameFromSecret reports whether a release's value may have come from a Secret, and whether it must have.
func cameFromSecret(r *release, sources *source.HelmValues, path, text string) (may, must bool) {
	if sources == nil { // if Flux installs the release, its HelmRelease cannot be read
		return r.flux.name != "", false
	}
	isTarget := func(target string) bool {
		rest, found := strings.CutPrefix(path, "."+strings.ReplaceAll(target, `\`, ""))
		return found && (rest == "" || rest[0] == '.' || rest[0] == '[')
	}
	if slices.ContainsFunc(sources.SecretTargets, isTarget) {
		return true, true
	}
	inline, isInline := sources.Inline[path]
	may = sources.SecretFile && (!isInline || inline != text)
	return may, may && !sources.ConfigMap
}
