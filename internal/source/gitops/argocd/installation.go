package argocd

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// settingsName is the name of Argo CD's main ConfigMap.
const settingsName = "argocd-cm"

const (
	secretTypeLabel = "argocd.argoproj.io/secret-type"
	repoServerLabel = "app.kubernetes.io/name=argocd-repo-server"
	inClusterURL    = "https://kubernetes.default.svc"
)

var (
	configMapKind  = schema.GroupKind{Kind: "ConfigMap"}
	secretKind     = schema.GroupKind{Kind: "Secret"}
	projectKind    = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}
	deploymentKind = schema.GroupKind{Group: "apps", Kind: "Deployment"}
)

// installation is the Argo CD that an Application belongs to.
type installation struct {
	namespace string
	// settings is the data of argocd-cm: the live one's if that can be read, and otherwise the declared one's.
	settings map[string]string
	// declared is nil if no manifest declares argocd-cm.
	declared *build.Declared
}

// controllerNamespace says where Argo CD runs, for an Application whose status may not.
func controllerNamespace(ctx context.Context, c *build.Context, recorded string) string {
	if recorded != "" {
		return recorded
	}
	declared := c.Select(ctx, configMapKind, func(other object.ID) bool { return other.Name == settingsName })
	isBeside := func(d *build.Declared) bool { return d.ID.Namespace == c.App.ID.Namespace }
	if len(declared) == 0 || slices.ContainsFunc(declared, isBeside) {
		return c.App.ID.Namespace
	}
	return declared[len(declared)-1].ID.Namespace
}

func findInstallation(ctx context.Context, c *build.Context, recordedNamespace string) installation {
	argo := installation{namespace: controllerNamespace(ctx, c, recordedNamespace)}
	settings := object.NewID(configMapKind, argo.namespace, settingsName)
	argo.declared = c.Declared(ctx, settings)
	live, _ := c.Live(ctx, settings) // Hold bars writes while it cannot be read
	if live != nil {
		argo.settings, _ = build.Data(settings.Kind, live.Body)
	} else if argo.declared != nil {
		// A value that is no string spoils only itself.
		argo.settings, _ = build.Data(settings.Kind, argo.declared.JSON())
	}
	return argo
}

// locate returns where a setting is written.
func (i installation) locate(key string) manifest.Source {
	if i.declared == nil {
		return manifest.Source{File: "ConfigMap " + i.namespace + "/" + settingsName}
	}
	return i.declared.Locate([]string{"data", key})
}

// instanceName is the name by which Argo CD knows an Application.
func (i installation) instanceName(id object.ID) string {
	if id.Namespace == i.namespace {
		return id.Name
	}
	return id.Namespace + "_" + id.Name
}

// release returns Argo CD's version, from its repo server's image. It is nil if that does not tell.
func (i installation) release(ctx context.Context, c *build.Context) *version.Version {
	repoServers := build.Query{Kind: deploymentKind, Namespace: i.namespace, Labels: repoServerLabel}
	tag := build.Summarize(ctx, c, repoServers, func(live *object.Live) string { return imageTag(live.Body) })
	for _, d := range c.Select(ctx, deploymentKind, func(id object.ID) bool {
		return id.Namespace == i.namespace && strings.HasSuffix(id.Name, "repo-server")
	}) {
		tag = cmp.Or(tag, imageTag(d.JSON()))
	}
	release, _ := version.ParseGeneric(tag) // such as "latest"
	return release
}

func imageTag(deployment []byte) string {
	var d appsv1.Deployment
	_ = build.Decode(deployment, &d) // a value of the wrong type spoils only itself
	for _, container := range d.Spec.Template.Spec.Containers {
		reference, _, _ := strings.Cut(container.Image, "@")
		if _, tag, found := strings.Cut(reference, "/argocd:"); found {
			return tag
		}
	}
	return ""
}

func isInCluster(c app.Cluster) bool { return app.Destination{Server: c.Server}.Is(app.InCluster) }

// isAPIServer reports whether a cluster's URL is the one by which driftd reaches its own.
func isAPIServer(c *build.Context, cluster app.Cluster) bool {
	return c.HasCluster() && app.Destination{Server: cluster.Server}.Is(c.Env.Cluster.Host())
}

// findCluster returns the cluster that a destination names. Unless always is set, it looks
// for the cluster's Secret only if it must turn a name into a URL. A live Secret comes first.
func findCluster(ctx context.Context, c *build.Context, namespace string, to app.Destination, always bool) app.Cluster {
	plain := app.Cluster{Name: to.Name, Server: to.Server}
	if to.Name == app.InCluster {
		plain.Server = inClusterURL
	}
	if plain.Server != "" && !always {
		return plain
	}
	// These Secrets hold the keys to other clusters, so driftd works without the right to read them.
	secrets := build.Query{Kind: secretKind, Namespace: namespace, Labels: secretTypeLabel + "=cluster"}
	found := build.Summarize(ctx, c, secrets, func(live *object.Live) app.Cluster { return clusterIn(live.Body, to) })
	for _, d := range c.Select(ctx, secretKind, func(id object.ID) bool { return id.Namespace == namespace }) {
		found = cmp.Or(found, clusterIn(d.JSON(), to))
	}
	return cmp.Or(found, plain)
}

// clusterIn returns the cluster that a Secret registers, if that is the destination. Otherwise it is zero.
func clusterIn(secret []byte, to app.Destination) app.Cluster {
	metadata := object.DecodeMetadata(secret)
	data, _ := build.Data(secretKind.Kind, secret) // a value of the wrong type spoils only itself
	cluster := app.Cluster{Name: data["name"], Server: data["server"]}
	if metadata.Labels[secretTypeLabel] != "cluster" || !to.IsCluster(cluster) {
		return app.Cluster{}
	}
	cluster.Annotations.SkipReconcile = metadata.Annotations[app.SkipReconcileKey]
	return cluster
}
