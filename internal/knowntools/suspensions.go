package knowntools

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/wildcard"
)

// suspensions are the fields with which people tell a GitOps controller to hold off.
var suspensions = []Field{
	{Kind: "*.toolkit.fluxcd.io", Path: ".spec.suspend"},
	{Kind: "*.fluxcd.controlplane.io", Path: ".metadata.annotations.fluxcd.controlplane.io/reconcile"},
	{Kind: "Application.argoproj.io", Path: ".metadata.annotations.argocd.argoproj.io/skip-reconcile"},
}

// IsSuspension reports whether a path, as the report prints it, suspends an object of Flux or Argo CD.
func IsSuspension(kind schema.GroupKind, path fmt.Stringer) bool {
	matches := func(f Field) bool { return wildcard.Match(f.Kind, kind.String()) && f.Path == path.String() }
	return slices.ContainsFunc(suspensions, matches)
}
