package argocd

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

var gitCommit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Observe is the build.Observer for an Application.
func Observe(ctx context.Context, c *build.Context, live *object.Live) build.Status {
	a, err := app.FromLive(live)
	if err != nil {
		return build.Status{ReadOnly: fmt.Sprintf("the %s cannot be understood: %v", c.App.ID, err)}
	}
	namespace := controllerNamespace(ctx, c, a.Status.ControllerNamespace)
	cluster := findCluster(ctx, c, namespace, a.Spec.Destination, true)
	a.ResolveMatch(nil)
	deployed := a.Deployed()
	s := build.Status{
		Revision:  deployed.String(),
		Unapplied: a.SyncedFromLocalFiles() || !deployed.IsZero() && !deployed.HasSources(a.Spec.AllSources()),
		Deploying: a.Syncing(),
		Namespace: cmp.Or(a.Spec.Destination.Namespace, a.Namespace),
		Elsewhere: !isInCluster(cluster) && !isAPIServer(c, cluster),
		ReadOnly:  a.ReadOnly(isMeantToHeal(ctx, c, a)),
		HealedBy:  a.HealedBy(),
		HoldReads: []object.ID{
			object.NewID(projectKind, namespace, ""), object.NewID(configMapKind, namespace, settingsName),
		},
	}
	if cluster.Suspended() {
		s.ReadOnly = cmp.Or(s.ReadOnly, a.ClusterSuspended())
	}
	// A checkout of the last sync's commit stays good while later commits change nothing for the Application.
	for _, version := range slices.Concat(deployed.Versions, a.LastSynced().Versions) {
		if gitCommit.MatchString(version) && !slices.Contains(s.Commits, version) {
			s.Commits = append(s.Commits, version)
		}
	}
	if s.Elsewhere {
		return s
	}
	s.Behind, s.Inventory = a.Behind(), a.Inventory()
	// Against another revision, Argo CD also marks what the next sync is yet to prune.
	if a.IsSettled() && a.Compared().Equal(deployed) {
		s.Unpruned = a.Unpruned()
	}
	return s
}

// isMeantToHeal reports whether the manifest of an Application, or of its ApplicationSet, asks for self-heal.
func isMeantToHeal(ctx context.Context, c *build.Context, a *app.Application) bool {
	id := c.App.ID
	if set := setOf(a.ObjectMeta); set != "" {
		id = object.NewID(ApplicationSet, id.Namespace, set)
	}
	declared := c.Declared(ctx, id)
	if declared == nil {
		return false
	}
	type spec struct {
		SyncPolicy app.SyncPolicy `json:"syncPolicy"`
	}
	var manifest struct {
		Spec struct {
			spec
			Template struct {
				Spec spec `json:"spec"`
			} `json:"template"`
		} `json:"spec"`
	}
	_ = declared.Decode(&manifest) // a value of the wrong type spoils only itself
	return manifest.Spec.SyncPolicy.SelfHeals() || manifest.Spec.Template.Spec.SyncPolicy.SelfHeals()
}
