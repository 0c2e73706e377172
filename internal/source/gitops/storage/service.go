package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	authorizationclient "k8s.io/client-go/kubernetes/typed/authorization/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/internal/cluster/portforward"
	"github.com/driftd/driftd/internal/secret"
)

// ErrNoService is the cause of an error for a URL that is not that of a Service in the cluster. Whoever
// can write a source's status chooses the URL, and must not have driftd send requests anywhere else.
var ErrNoService = errors.New("its address is not that of a Service with pods in this cluster")

// services reaches the Services of one cluster.
type services struct {
	config *rest.Config
	client corev1client.CoreV1Interface
	// inside is set if this process runs in a pod of that cluster.
	inside bool
}

func newServices(config *rest.Config) (*services, error) {
	client, err := corev1client.NewForConfig(config)
	own := "https://" + net.JoinHostPort(os.Getenv("KUBERNETES_SERVICE_HOST"), os.Getenv("KUBERNETES_SERVICE_PORT"))
	return &services{config: config, client: client, inside: config.Host == own}, err
}

// serviceOf returns the Service that a URL such as http://NAME.NAMESPACE.svc.cluster.local./PATH names.
func serviceOf(address string) (types.NamespacedName, bool) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" {
		return types.NamespacedName{}, false
	}
	parts := strings.Split(parsed.Hostname(), ".")
	if len(parts) < 3 || parts[2] != "svc" {
		return types.NamespacedName{}, false
	}
	return types.NamespacedName{Namespace: parts[1], Name: parts[0]}, true
}

// locate returns an artifact's URL with a host that leads to its Service until ctx ends.
// The URL's own host is never looked up, since any domain may follow its ".svc".
func (s *services) locate(ctx context.Context, address string) (*url.URL, error) {
	refused := fmt.Errorf("%w: %s", ErrNoService, secret.URL(address))
	name, ok := serviceOf(address)
	if !ok {
		return nil, refused
	}
	parsed, _ := url.Parse(address) // serviceOf has parsed it
	// A list, since driftd is installed with no right to get.
	list, err := s.client.Services(name.Namespace).List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name.Name}))
	if err != nil {
		return nil, fmt.Errorf("read the Service %s: %w", name, err)
	}
	if len(list.Items) == 0 {
		return nil, refused
	}
	service := &list.Items[0]
	port := cmp.Or(parsed.Port(), "80")
	isWanted := func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) == port }
	i := slices.IndexFunc(service.Spec.Ports, isWanted)
	// An external name, or endpoints that were written by hand, may lead anywhere.
	if i < 0 || service.Spec.Type == corev1.ServiceTypeExternalName || len(service.Spec.Selector) == 0 {
		return nil, refused
	}
	host, err := s.reach(ctx, service, service.Spec.Ports[i])
	return &url.URL{Scheme: "http", Host: host, Path: parsed.Path}, err
}

func (s *services) reach(ctx context.Context, service *corev1.Service, port corev1.ServicePort) (string, error) {
	if s.inside && net.ParseIP(service.Spec.ClusterIP) != nil {
		return net.JoinHostPort(service.Spec.ClusterIP, strconv.Itoa(int(port.Port))), nil
	}
	pods, err := s.client.Pods(service.Namespace).List(ctx, metav1.ListOptions{
		LabelSelector: labels.FormatLabels(service.Spec.Selector),
	})
	if err != nil {
		return "", fmt.Errorf("list the pods of the Service %s/%s: %w", service.Namespace, service.Name, err)
	}
	i := slices.IndexFunc(pods.Items, portforward.IsReady) // of source-controller's replicas, only the leader is
	if i < 0 {
		return "", fmt.Errorf("the Service %s/%s has no pod that is ready", service.Namespace, service.Name)
	}
	pod := &pods.Items[i]
	address, err := portforward.Open(ctx, s.config, s.client.RESTClient(), pod, containerPort(pod, port.TargetPort))
	if err != nil {
		return "", fmt.Errorf("reach the pod %s/%s: %w", pod.Namespace, pod.Name, s.explain(ctx, pod, err))
	}
	return address, nil
}

// explain returns a 403 in place of a port-forward's error, which is only text, if that is its cause.
func (s *services) explain(ctx context.Context, pod *corev1.Pod, err error) error {
	client, clientErr := authorizationclient.NewForConfig(s.config)
	if clientErr != nil {
		return err
	}
	review := &authorizationv1.SelfSubjectAccessReview{}
	review.Spec.ResourceAttributes = &authorizationv1.ResourceAttributes{
		Namespace: pod.Namespace, Name: pod.Name, Verb: "create", Resource: "pods", Subresource: "portforward",
	}
	review, reviewErr := client.SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if reviewErr != nil || review.Status.Allowed {
		return err
	}
	cause := errors.New("this identity may not create it")
	return apierrors.NewForbidden(corev1.Resource("pods/portforward"), pod.Name, cause)
}

// containerPort resolves a Service's targetPort, which may be a name.
func containerPort(pod *corev1.Pod, target intstr.IntOrString) string {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if target.Type == intstr.String && port.Name == target.StrVal {
				return strconv.Itoa(int(port.ContainerPort))
			}
		}
	}
	return target.String()
}
