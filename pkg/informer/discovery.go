package informer

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"

	"github.com/driftd/driftd/pkg/object"
)

// Resource is where the objects of a kind are served.
type Resource struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
	// Scalable is set if it has a scale subresource, so an autoscaler can target it.
	Scalable bool
}

// ConfigMaps is served by every cluster.
var ConfigMaps = Resource{
	GroupVersionResource: corev1.SchemeGroupVersion.WithResource("configmaps"), Kind: "ConfigMap", Namespaced: true,
}

// GroupKind returns the kind of the resource's objects.
func (r Resource) GroupKind() schema.GroupKind { return schema.GroupKind{Group: r.Group, Kind: r.Kind} }

// ID names one of the resource's objects.
func (r Resource) ID(namespace, name string) object.ID {
	return object.NewID(r.GroupKind(), namespace, name)
}

// Discovery is what a server served at one moment. It is never modified.
type Discovery struct {
	// Minor is 34 for Kubernetes 1.34, or 0 if the server's version is unreadable.
	Minor int
	// Version is the whole of it, as in "v1.34.3".
	Version string

	// served has the groups in the server's order of priority, and the versions of each likewise.
	served []servedResource
	// byKind has the same, by the name of the kind.
	byKind map[string][]servedResource
	failed map[schema.GroupVersion]error
}

type servedResource struct {
	Resource
	aliases             []string
	listable, watchable bool
}

// Discover asks what the server serves. A group that is down, as a dead
// aggregated API is, is an error only for those who then ask for its kinds.
func (c *Client) Discover(ctx context.Context) (*Discovery, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.discoveryTimeout, errSilent)
	defer cancel()
	groups, lists, err := c.discovery.ServerGroupsAndResourcesWithContext(ctx)
	d := &Discovery{byKind: map[string][]servedResource{}}
	var partial *discovery.ErrGroupDiscoveryFailed
	switch {
	case errors.As(err, &partial) && len(lists) > 0:
		d.failed = partial.Groups
	case apierrors.IsNotFound(err), err == nil && len(lists) == 0:
		return nil, causef(ReasonUnreachable,
			"%s does not answer as a Kubernetes API server: check the address in the kubeconfig", c.host)
	case err != nil:
		return nil, c.explain(ctx, err)
	}
	info, err := c.discovery.ServerVersionWithContext(ctx)
	if err != nil && Transient(err) {
		return nil, c.explain(ctx, err)
	}
	if err == nil {
		d.Version = info.GitVersion
		if v, err := version.ParseGeneric(info.GitVersion); err == nil {
			d.Minor = int(v.Minor())
		}
	}
	byVersion := map[string]*metav1.APIResourceList{}
	for _, list := range lists {
		byVersion[list.GroupVersion] = list
	}
	for _, group := range groups {
		for _, v := range group.Versions {
			if list := byVersion[v.GroupVersion]; list != nil {
				d.add(schema.GroupVersion{Group: group.Name, Version: v.Version}, list)
			}
		}
	}
	return d, nil
}

func (d *Discovery) add(gv schema.GroupVersion, list *metav1.APIResourceList) {
	scalable := map[string]bool{}
	for _, r := range list.APIResources {
		if name, ok := strings.CutSuffix(r.Name, "/scale"); ok {
			scalable[name] = true
		}
	}
	for _, r := range list.APIResources {
		if strings.Contains(r.Name, "/") {
			continue
		}
		served := servedResource{
			Resource: Resource{gv.WithResource(r.Name), r.Kind, r.Namespaced, scalable[r.Name]},
			aliases:  append([]string{r.Name, r.SingularName, strings.ToLower(r.Kind)}, r.ShortNames...),
			listable: slices.Contains(r.Verbs, "list"), watchable: slices.Contains(r.Verbs, "watch"),
		}
		d.served, d.byKind[r.Kind] = append(d.served, served), append(d.byKind[r.Kind], served)
	}
}

// Resolve returns the resource of a kind in exactly this version.
func (d *Discovery) Resolve(gvk schema.GroupVersionKind) (Resource, error) {
	var others []string
	for _, r := range d.byKind[gvk.Kind] {
		if r.GroupVersion() != gvk.GroupVersion() {
			// Kinds left "extensions" for other groups. Any other kind of the same name in another group is unrelated.
			if r.Group == gvk.Group || gvk.Group == "extensions" || gvk.Group == "" {
				others = append(others, r.GroupVersion().String())
			}
			continue
		}
		if !r.listable {
			return Resource{}, causef(ReasonUnknownKind, "the API server keeps no list of %s objects", gvk.Kind)
		}
		return r.Resource, nil
	}
	if err := d.failed[gvk.GroupVersion()]; err != nil {
		return Resource{}, causef(ReasonAPIUnavailable, "the API %s is registered, but down: %w",
			gvk.GroupVersion(), err)
	}
	if others != nil {
		return Resource{}, causef(ReasonUnknownVersion, "the API server does not serve %s in %s, only in %s",
			gvk.Kind, gvk.GroupVersion(), strings.Join(others, ", "))
	}
	return Resource{}, causef(ReasonUnknownKind,
		"the API server has no kind %s in %s: check the spelling, or install its CustomResourceDefinition",
		gvk.Kind, gvk.GroupVersion())
}

// Preferred returns the resource of a kind in the version that the server prefers.
func (d *Discovery) Preferred(kind schema.GroupKind) (Resource, error) {
	for _, r := range d.byKind[kind.Kind] {
		if r.Group == kind.Group {
			return r.Resource, nil
		}
	}
	for gv := range d.failed {
		if gv.Group == kind.Group {
			return d.Resolve(gv.WithKind(kind.Kind))
		}
	}
	return Resource{}, causef(ReasonUnknownKind, "the API server has no kind %s", kind)
}

// Find reads a name as kubectl does: a kind, a plural or a short name, with an optional ".group".
func (d *Discovery) Find(name string) (Resource, error) {
	alias, group, grouped := strings.Cut(strings.ToLower(name), ".")
	for _, r := range d.served {
		inGroup := !grouped || group == r.Group || group == r.Version+"."+r.Group
		if inGroup && alias != "" && slices.Contains(r.aliases, alias) {
			return r.Resource, nil
		}
	}
	return Resource{}, causef(ReasonUnknownKind, "the API server has no kind or resource named %q", name)
}

// Resources returns every kind, in every version that is served.
func (d *Discovery) Resources() []Resource {
	resources := make([]Resource, len(d.served))
	for i, r := range d.served {
		resources[i] = r.Resource
	}
	return resources
}

// Watchable returns every kind that can be listed and watched, each in the version that the server prefers.
func (d *Discovery) Watchable() []Resource {
	var resources []Resource
	seen := map[schema.GroupResource]bool{}
	for _, r := range d.served {
		if r.listable && r.watchable && !seen[r.GroupResource()] {
			seen[r.GroupResource()] = true
			resources = append(resources, r.Resource)
		}
	}
	return resources
}

// Unavailable returns the APIs that are registered, but down.
func (d *Discovery) Unavailable() []schema.GroupVersion {
	return slices.SortedFunc(maps.Keys(d.failed), func(a, b schema.GroupVersion) int {
		return strings.Compare(a.String(), b.String())
	})
}

// Serves reports whether any kind of the group is served.
func (d *Discovery) Serves(group string) bool {
	return slices.ContainsFunc(d.served, func(r servedResource) bool { return r.Group == group })
}
