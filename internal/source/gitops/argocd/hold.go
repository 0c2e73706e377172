package argocd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/informer"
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

// Hold says why a sync window bars writes to an Application's objects now, or returns "".
func Hold(ctx context.Context, client *informer.Client, id object.ID) (string, error) {
	live, err := client.Find(ctx, app.Resource, id.Namespace, id.Name)
	if live == nil {
		return "", fmt.Errorf("read the %s: %w", id, cmp.Or(err, errors.New("it is gone")))
	}
	a, err := app.FromLive(live)
	if err != nil {
		return "", fmt.Errorf("read the %s: %w", id, err)
	}
	namespace := cmp.Or(a.Status.ControllerNamespace, id.Namespace)
	all, err := projectWindows(ctx, client, namespace, cmp.Or(a.Spec.Project, "default"))
	if err != nil {
		return "", fmt.Errorf("look for the sync windows of %s: %w", a, err)
	}
	windows, err := a.WindowsAt(all, time.Now())
	return windows.Hold(a), err
}

// projectWindows returns a project's own windows, and those of the global projects that select it.
func projectWindows(ctx context.Context, client *informer.Client, namespace, name string) ([]app.Window, error) {
	read := func(resource schema.GroupVersionResource, name string, into any) error {
		live, err := client.Find(ctx, resource, namespace, name)
		if live == nil { // what is absent has no windows
			return err
		}
		return build.Decode(live.Body, into)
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
