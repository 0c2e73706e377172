// Package complete asks a cluster for the words that a shell may complete. Each list is sorted.
// What cannot be read is left out, as a shell has no place for an error.
package complete

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/cluster/kubeconfig"
)

// maxListed is more than anybody picks from.
const maxListed = 500

// Cluster says where to look.
type Cluster struct {
	*kubeconfig.Cluster
	// Within is the only namespace to look in. It is empty for all.
	Within string
}

// Namespaces returns the name of each namespace.
func Namespaces(ctx context.Context, c Cluster) []string {
	return c.list(ctx, corev1.SchemeGroupVersion.WithResource("namespaces"), "", "", (*metav1.ObjectMeta).GetName)
}

// Releases returns the NAMESPACE/NAME of each Helm release.
func Releases(ctx context.Context, c Cluster) []string {
	name := func(record *metav1.ObjectMeta) string { return record.Namespace + "/" + record.Labels["name"] }
	secrets := corev1.SchemeGroupVersion.WithResource("secrets")
	return c.list(ctx, secrets, c.Within, "owner=helm,status!=superseded", name)
}

// gitOpsKinds has the kind of the applications of each tool but Helm.
var gitOpsKinds = map[appname.Tool]schema.GroupVersionResource{
	appname.Flux:   {Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"},
	appname.ArgoCD: {Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"},
}

// Applications returns the name of each application, as a report has it.
func Applications(ctx context.Context, c Cluster) (names []string) {
	c.Within = "" // an application seldom lives where it deploys
	for _, release := range Releases(ctx, c) {
		namespace, name, _ := strings.Cut(release, "/")
		names = append(names, appname.Helm.Name(namespace, name))
	}
	for tool, resource := range gitOpsKinds {
		name := func(o *metav1.ObjectMeta) string { return tool.Name(o.Namespace, o.Name) }
		names = append(names, c.list(ctx, resource, "", "", name)...)
	}
	return sorted(names)
}

// Objects completes KIND/NAME. Until the slash is typed it returns each "KIND/", and then that kind's objects.
func Objects(ctx context.Context, c Cluster, typed string) (words []string) {
	served, err := c.Client.Discover(ctx)
	if err != nil {
		return nil
	}
	kind, _, hasKind := strings.Cut(typed, "/")
	if !hasKind {
		for _, r := range served.Watchable() {
			name := strings.ToLower(r.Kind)
			if first, _ := served.Find(name); first.Group != r.Group { // each kind is found by its own name
				name += "." + r.Group
			}
			words = append(words, name+"/")
		}
		return sorted(words)
	}
	resource, err := served.Find(kind)
	if err != nil {
		return nil
	}
	if !resource.Namespaced {
		c.Within = ""
	}
	name := func(o *metav1.ObjectMeta) string { return kind + "/" + o.Name }
	return c.list(ctx, resource.GroupVersionResource, c.Within, "", name)
}

func (c Cluster) list(ctx context.Context, resource schema.GroupVersionResource, namespace, selector string,
	word func(*metav1.ObjectMeta) string,
) (words []string) {
	client, err := metadata.NewForConfig(c.Config)
	if err != nil {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: selector, Limit: maxListed}
	list, err := client.Resource(resource).Namespace(namespace).List(ctx, options)
	if err != nil {
		return nil
	}
	for i := range list.Items {
		words = append(words, word(&list.Items[i].ObjectMeta))
	}
	// Some kinds' names may hold anything, and a shell reads a line break or a tab as the end of a word.
	return sorted(slices.DeleteFunc(words, func(word string) bool { return strings.ContainsFunc(word, isUnsafe) }))
}

func isUnsafe(r rune) bool { return r <= ' ' || r > '~' }

func sorted(words []string) []string {
	slices.Sort(words)
	return slices.Compact(words)
}
