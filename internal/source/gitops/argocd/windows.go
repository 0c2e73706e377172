package argocd

import (
	"cmp"
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

var (
	configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")
	projects   = app.Resource.GroupVersion().WithResource("appprojects")
)

type project struct {
	metav1.ObjectMeta `json:"metadata"`

	Spec struct {
		SyncWindows []app.Window `json:"syncWindows"`
	} `json:"spec"`
}

// fetch leaves into as it is if there is no such object. It lists, since driftd is installed with no right to get.
func fetch(ctx context.Context, client dynamic.ResourceInterface, name string, into any) error {
	list, err := client.List(ctx, metav1.SingleObject(metav1.ObjectMeta{Name: name}))
	switch {
	case apierrors.IsNotFound(err):
		return nil
	case err != nil || len(list.Items) == 0:
		return err
	}
	data, err := list.Items[0].MarshalJSON()
	if err != nil {
		return err
	}
	return build.Decode(data, into)
}

// Hold says why a sync window bars writes to an Application's objects now, or returns "".
func Hold(ctx context.Context, client dynamic.Interface, id object.ID) (string, error) {
	a := &app.Application{}
	if err := fetch(ctx, client.Resource(app.Resource).Namespace(id.Namespace), id.Name, a); err != nil {
		return "", fmt.Errorf("read the %s: %w", id, err)
	}
	all, err := projectWindows(ctx, client, cmp.Or(a.Status.ControllerNamespace, id.Namespace), cmp.Or(a.Spec.Project, "default"))
	if err != nil {
		return "", fmt.Errorf("look for the sync windows of %s: %w", a, err)
	}
	windows, err := a.WindowsAt(all, time.Now())
	return windows.Hold(a), err
}

// projectWindows returns a project's own windows, and those of the global projects that select it.
func projectWindows(ctx context.Context, client dynamic.Interface, namespace, name string) ([]app.Window, error) {
	read := func(resource schema.GroupVersionResource, name string, into any) error {
		return fetch(ctx, client.Resource(resource).Namespace(namespace), name, into)
	}
	var own project
	var settings corev1.ConfigMap
	if err := cmp.Or(read(projects, name, &own), read(configMaps, settingsName, &settings)); err != nil {
		return nil, err
	}
	var globals []struct {
		LabelSelector metav1.LabelSelector `json:"labelSelector"`
		ProjectName   string               `json:"projectName"`
	}
	if err := parseSetting(settings.Data, "globalProjects", &globals); err != nil {
		return nil, err
	}
	windows := own.Spec.SyncWindows
	for _, global := range globals {
		selector, err := metav1.LabelSelectorAsSelector(&global.LabelSelector)
		if err != nil || !selector.Matches(labels.Set(own.Labels)) { // Argo CD passes over a bad selector
			continue
		}
		var inherited project
		if err := read(projects, global.ProjectName, &inherited); err != nil {
			return nil, err
		}
		windows = append(windows, inherited.Spec.SyncWindows...)
	}
	return windows, nil
}
