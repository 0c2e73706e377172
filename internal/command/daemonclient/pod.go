package daemonclient

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/cluster/kubeconfig"
	"github.com/driftd/driftd/internal/cluster/portforward"
	"github.com/driftd/driftd/internal/write/pause"
)

const defaultStatusListen = "127.0.0.1:8081"

// Search says where to look for the daemon's pod.
type Search struct {
	// Namespace is the only one searched. If it is empty all are, or Fallback for a user who may not.
	Namespace, Fallback string
	// Preferred decides between several installs.
	Preferred string
}

// Pod is a running daemon.
type Pod struct {
	// Name reads NAMESPACE/NAME, and Address is the local one of its status page.
	Name, Address string
}

// Forward finds a running daemon, and forwards a local address to its status page until ctx ends.
func Forward(ctx context.Context, c *kubeconfig.Cluster, search Search) (found Pod, _ error) {
	labelled := metav1.ListOptions{LabelSelector: pause.Label}
	pods, err := c.Core.Pods(search.Namespace).List(ctx, labelled)
	if apierrors.IsForbidden(err) && search.Namespace == "" {
		search.Namespace = search.Fallback
		pods, err = c.Core.Pods(search.Namespace).List(ctx, labelled)
	}
	if err != nil {
		return found, fmt.Errorf("look for driftd's pod: %w", err)
	}
	pod, err := choose(pods.Items, search)
	if err != nil {
		return found, err
	}
	found.Name = pod.Namespace + "/" + pod.Name
	port, err := statusPort(pod)
	if err == nil {
		found.Address, err = portforward.Open(ctx, c.Config, c.Core.RESTClient(), pod, port)
	}
	if err != nil {
		return found, fmt.Errorf("reach the pod %s: %w", found.Name, err)
	}
	return found, nil
}

// choose prefers a pod that is ready, and then the oldest.
// Every replica has the whole report, but only its own history.
func choose(pods []corev1.Pod, search Search) (*corev1.Pod, error) {
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.Status.Phase != corev1.PodRunning || pod.DeletionTimestamp != nil
	})
	isElsewhere := func(pod corev1.Pod) bool { return pod.Namespace != search.Preferred }
	if preferred := slices.DeleteFunc(slices.Clone(pods), isElsewhere); len(preferred) > 0 {
		pods = preferred
	}
	var namespaces []string
	for _, pod := range pods {
		namespaces = append(namespaces, pod.Namespace)
	}
	slices.Sort(namespaces)
	namespaces = slices.Compact(namespaces)
	switch {
	case len(namespaces) > 1:
		return nil, fmt.Errorf("driftd runs in the namespaces %s: choose one with --driftd-namespace",
			strings.Join(namespaces, ", "))
	case len(pods) == 0 && search.Namespace != "":
		return nil, fmt.Errorf("no running pod in the namespace %s is labelled %s: "+
			"give --driftd-namespace, or the status page's URL",
			search.Namespace, pause.Label)
	case len(pods) == 0:
		return nil, fmt.Errorf("no running pod is labelled %s: give the status page's URL", pause.Label)
	}
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int {
		return a.CreationTimestamp.Compare(b.CreationTimestamp.Time)
	})
	return &pods[max(0, slices.IndexFunc(pods, portforward.IsReady))], nil
}

// statusPort reads --status-listen from the pod's arguments.
func statusPort(pod *corev1.Pod) (string, error) {
	address := defaultStatusListen
	for _, container := range pod.Spec.Containers {
		args := slices.Concat(container.Command, container.Args)
		for i, arg := range args {
			if value, ok := strings.CutPrefix(arg, "--status-listen="); ok {
				address = value
			} else if arg == "--status-listen" && i+1 < len(args) {
				address = args[i+1]
			}
		}
	}
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", fmt.Errorf("its --status-listen is %q, which names no port", address)
	}
	return port, nil
}
