package harness

import (
	"cmp"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/restmapper"
	"sigs.k8s.io/yaml"
)

// Get returns a live object.
func (e *Env) Get(ref string) *unstructured.Unstructured {
	e.t.Helper()
	client, _, name := e.resolve(ref)
	live, err := client.Get(e.t.Context(), name, metav1.GetOptions{})
	e.must(err)
	return live
}

// Exists says whether an object is in the cluster.
func (e *Env) Exists(ref string) bool {
	e.t.Helper()
	client, _, name := e.resolve(ref)
	_, err := client.Get(e.t.Context(), name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false
	}
	e.must(err)
	return true
}

// Create creates an object from YAML or JSON, as a field manager.
func (e *Env) Create(manager, document string) *unstructured.Unstructured {
	e.t.Helper()
	client, obj := e.parse(document)
	live, err := client.Create(e.t.Context(), obj, metav1.CreateOptions{FieldManager: manager})
	e.must(err)
	return live
}

// Apply makes a forced server-side apply of YAML or JSON, as a field manager.
func (e *Env) Apply(manager, document string) *unstructured.Unstructured {
	e.t.Helper()
	client, obj := e.parse(document)
	live, err := client.Apply(e.t.Context(), obj.GetName(), obj, metav1.ApplyOptions{FieldManager: manager, Force: true})
	e.must(err)
	return live
}

// Patch edits an object, or a subresource of it, as a field manager. The patch
// is YAML or JSON. A list is a JSON patch; a map is a strategic merge patch for
// a built-in kind, and a merge patch for any other.
func (e *Env) Patch(ref, manager, patch string, subresource ...string) *unstructured.Unstructured {
	e.t.Helper()
	client, kind, name := e.resolve(ref)
	body, err := yaml.YAMLToJSON([]byte(patch))
	e.must(err)
	style := types.MergePatchType
	if body[0] == '[' {
		style = types.JSONPatchType
	} else if scheme.Scheme.Recognizes(kind) {
		style = types.StrategicMergePatchType
	}
	live, err := client.Patch(e.t.Context(), name, style, body, metav1.PatchOptions{FieldManager: manager}, subresource...)
	e.must(err)
	return live
}

// Delete deletes an object, without waiting for its finalizers.
func (e *Env) Delete(ref string) {
	e.t.Helper()
	client, _, name := e.resolve(ref)
	background := metav1.DeletePropagationBackground
	e.must(client.Delete(e.t.Context(), name, metav1.DeleteOptions{PropagationPolicy: &background}))
}

func (e *Env) parse(document string) (dynamic.ResourceInterface, *unstructured.Unstructured) {
	e.t.Helper()
	obj := &unstructured.Unstructured{}
	e.must(yaml.Unmarshal([]byte(document), obj))
	kind := obj.GroupVersionKind()
	client, _ := e.resource(obj.GetNamespace(), kind.GroupVersion().WithResource(kind.Kind))
	return client, obj
}

func (e *Env) resolve(ref string) (dynamic.ResourceInterface, schema.GroupVersionKind, string) {
	e.t.Helper()
	namespace, kind, name := splitRef(ref)
	client, gvk := e.resource(namespace, schema.ParseGroupResource(kind).WithVersion(""))
	return client, gvk, name
}

func splitRef(ref string) (namespace, kind, name string) {
	kind, name, _ = strings.Cut(ref, "/")
	if second, third, found := strings.Cut(name, "/"); found {
		return kind, second, third
	}
	return "", kind, name
}

func (e *Env) resource(namespace string, partial schema.GroupVersionResource) (dynamic.ResourceInterface, schema.GroupVersionKind) {
	e.t.Helper()
	mapping := e.mapping(partial)
	client := e.Dynamic.Resource(mapping.Resource)
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		return client, mapping.GroupVersionKind
	}
	return client.Namespace(cmp.Or(namespace, e.Namespace)), mapping.GroupVersionKind
}

// mapping finds a kind, and waits for one whose CRD was only just created.
func (e *Env) mapping(partial schema.GroupVersionResource) *meta.RESTMapping {
	e.t.Helper()
	builtIn := &shared(e.t).builtIn
	if known, ok := builtIn.Load(partial); ok {
		return known.(*meta.RESTMapping)
	}
	var mapping *meta.RESTMapping
	Eventually(e.t, func() error {
		groups, err := restmapper.GetAPIGroupResources(e.Client.Discovery())
		if err != nil {
			return err
		}
		mapper := restmapper.NewDiscoveryRESTMapper(groups)
		kind, err := mapper.KindFor(partial)
		if err != nil {
			return fmt.Errorf("find the kind %s: %w", partial.Resource, err)
		}
		mapping, err = mapper.RESTMapping(kind.GroupKind(), kind.Version)
		return err
	})
	if scheme.Scheme.Recognizes(mapping.GroupVersionKind) {
		builtIn.Store(partial, mapping)
	}
	return mapping
}
