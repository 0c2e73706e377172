// Package deployer knows how Helm, Flux and Argo CD show on the objects that they deploy:
// in managedFields, and by the labels and annotations with which they track them.
package deployer

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/object"
)

// Deployer is the tool that deploys one application. It is the zero value for plain files.
type Deployer struct {
	// Manager is the tool's usual name, and aliases are globs of its others.
	Manager string
	aliases []string
	// key is a label or an annotation whose owner is the tool, under whatever name.
	key string
	// Tracking is what the tool adds to every manifest. Argo CD's depends on its settings, and is left out.
	Tracking knowntools.Metadata
	// hasDeployed is set if it has Tracking, and the manifests are those that it says it deployed.
	hasDeployed bool
	// alwaysTracks is set if the release is known to have added Tracking. Helm began to in 3.2, and
	// only a record of a server-side apply shows that it is as new as that.
	alwaysTracks bool
}

// helmManagers are globs of the names under which Helm writes, alone or as another tool's library.
var helmManagers = []string{"helm*", "fleetagent", "werf*", "terraform-provider-helm*", "pulumi-*"}

// IsHelm reports whether an entry of managedFields has one of Helm's names.
func IsHelm(m object.Manager) bool { return wildcard.MatchAny(helmManagers, m.Name) }

// Of returns the deployer of the application with this name and policy.
func Of(application string, policy *source.Policy) Deployer {
	switch tool, id := appname.Split(application); tool {
	case appname.Helm:
		return Deployer{
			Manager: "helm", key: knowntools.HelmReleaseName,
			aliases:      helmManagers,
			Tracking:     knowntools.HelmTracking(types.NamespacedName{Namespace: policy.Namespace, Name: id.Name}),
			hasDeployed:  policy.Deployed,
			alwaysTracks: policy.Operation == string(metav1.ManagedFieldsOperationApply),
		}
	case appname.Flux:
		labels := map[string]string{knowntools.FluxName: id.Name, knowntools.FluxNamespace: id.Namespace}
		return Deployer{
			Manager: knowntools.FluxManager, key: knowntools.FluxName,
			Tracking: knowntools.Metadata{Labels: labels}, hasDeployed: policy.Deployed, alwaysTracks: true,
		}
	case appname.ArgoCD:
		return Deployer{
			Manager: "argocd-controller", key: "argocd.argoproj.io/tracking-id",
			aliases: []string{"argocd-application-controller"},
		}
	}
	return Deployer{}
}

// Wrote reports whether an entry of managedFields is the deployer's.
func (d Deployer) Wrote(m object.Manager) bool {
	return m.Name == d.Manager || wildcard.MatchAny(d.aliases, m.Name) || m.Mentions(d.key)
}

// IsReplaced reports whether any other tool, kubectl included, has applied the object.
// To remove the tracking and apply the object with another tool is how it is moved there.
func (d Deployer) IsReplaced(live *object.Live) bool {
	return slices.ContainsFunc(live.Managers, func(m object.Manager) bool {
		isOurs := m.Name == knowntools.RepairManager || m.Name == fields.ProtectManager
		return DeploysWholeObjects(m) && !isOurs && !d.Wrote(m)
	})
}

// TrackingOf returns Tracking if the object is still the deployer's. IsLost is set if the deployer is known to have
// put it there, and has lost some of it since. A key that it still owns was never stored, as when a webhook strips it.
func (d Deployer) TrackingOf(live *object.Live) (tracking knowntools.Metadata, isLost bool) {
	if !d.hasDeployed || live == nil || d.IsReplaced(live) {
		return knowntools.Metadata{}, false
	}
	hasLost := func(m object.Manager) bool {
		isOwn := m.IsApply() && m.Subresource == "" && strings.HasPrefix(m.Name, d.Manager)
		return isOwn && (!ownsAll(m, d.Tracking.Labels) || !ownsAll(m, d.Tracking.Annotations))
	}
	return d.Tracking, d.alwaysTracks && slices.ContainsFunc(live.Managers, hasLost)
}

// DeploysWholeObjects tells a deploy from the update by which a tool's controller adds a finalizer to its own kind.
func DeploysWholeObjects(m object.Manager) bool {
	return m.Subresource == "" &&
		(m.IsApply() || m.Mentions(corev1.LastAppliedConfigAnnotation) || m.Mentions(knowntools.HelmReleaseName))
}

func ownsAll(m object.Manager, entries map[string]string) bool {
	for key := range entries {
		if !m.Mentions(key) {
			return false
		}
	}
	return true
}
