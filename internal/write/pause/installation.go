package pause

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Label marks the Deployments that run driftd.
const Label = "app.kubernetes.io/name=driftd"

const serviceAccount = "/var/run/secrets/kubernetes.io/serviceaccount/"

// OwnNamespace returns a daemon's own namespace: its pod's, if it reaches the
// cluster as that pod, and otherwise fallback.
func OwnNamespace(config *rest.Config, fallback string) (string, error) {
	if config.BearerTokenFile != serviceAccount+"token" {
		return fallback, nil
	}
	name, err := os.ReadFile(serviceAccount + "namespace")
	if err != nil {
		return "", fmt.Errorf("find driftd's own namespace: %w", err)
	}
	return strings.TrimSpace(string(name)), nil
}

// FindInstallNamespaces returns the namespaces in which driftd is seen to run, sorted. A user who
// may not search the whole cluster gets the answer for one namespace.
func FindInstallNamespaces(ctx context.Context, config *rest.Config, nearby string) ([]string, error) {
	client, err := metadata.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	deployments := client.Resource(appsv1.SchemeGroupVersion.WithResource("deployments"))
	labelled := metav1.ListOptions{LabelSelector: Label}
	found, err := deployments.List(ctx, labelled)
	if apierrors.IsForbidden(err) {
		found, err = deployments.Namespace(nearby).List(ctx, labelled)
	}
	if apierrors.IsForbidden(err) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("look for driftd's Deployment: %w", err)
	}
	var namespaces []string
	for _, deployment := range found.Items {
		namespaces = append(namespaces, deployment.Namespace)
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces), nil
}
