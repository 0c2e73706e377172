package argocd

import (
	"context"
	"fmt"
	"regexp"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

var gitCommit = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// Observe is the build.Observer for an Application.
func Observe(_ context.Context, _ *build.Context, id object.ID, live *object.Live) build.Status {
	var a struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			SyncPolicy struct {
				Automated struct {
					Enabled  *bool `json:"enabled"`
					SelfHeal bool  `json:"selfHeal"`
				} `json:"automated"`
			} `json:"syncPolicy"`
		} `json:"spec"`
	}
	var status struct {
		History []struct {
			Revision  string   `json:"revision"`
			Revisions []string `json:"revisions"`
		} `json:"history"`
	}
	_ = build.Decode(live.Body, &a) // a value of the wrong type spoils only itself
	_ = build.Decode(live.Status, &status)

	var s build.Status
	if a.Metadata.Annotations["argocd.argoproj.io/skip-reconcile"] == "true" {
		s.ReadOnly = fmt.Sprintf("the Argo CD %s is suspended by skip-reconcile", id)
	}
	if automated := a.Spec.SyncPolicy.Automated; automated.SelfHeal && (automated.Enabled == nil || *automated.Enabled) {
		s.HealedBy = "Argo CD's self-heal"
	}
	if n := len(status.History); n > 0 {
		s.Revision = status.History[n-1].Revision
		for _, revision := range append(status.History[n-1].Revisions, s.Revision) {
			if gitCommit.MatchString(revision) {
				s.Commits = append(s.Commits, revision)
			}
		}
	}
	return s
}

// NeedsServer is the build.Builder for a live Application of which there is no checkout.
func NeedsServer(_ context.Context, _ *build.Context, d *build.Declared) *build.Result {
	r := build.NewResult(d.ID.Namespace)
	r.Fail(d, &build.Uncovered{Reason: "only Argo CD's API can say what it deployed", Flag: "--argocd-server"})
	return r
}
