package deploy

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
)

const definitionKind = "CustomResourceDefinition.apiextensions.k8s.io"

// waves splits the objects into groups that are applied one after another. Within a group, none needs another.
func waves(objects []*manifest.Object) [][]*manifest.Object {
	var all [5][]*manifest.Object
	for _, o := range objects {
		wave := 3
		switch o.GroupVersionKind().GroupKind().String() {
		case "Namespace", definitionKind:
			wave = 0
		case "ServiceAccount", "Role.rbac.authorization.k8s.io", "ClusterRole.rbac.authorization.k8s.io", "ResourceQuota",
			"LimitRange", "PriorityClass.scheduling.k8s.io", "StorageClass.storage.k8s.io", "RuntimeClass.node.k8s.io",
			"IngressClass.networking.k8s.io", "NetworkPolicy.networking.k8s.io":
			wave = 1
		case "RoleBinding.rbac.authorization.k8s.io", "ClusterRoleBinding.rbac.authorization.k8s.io",
			"ConfigMap", "Secret", "Service", "PersistentVolume", "PersistentVolumeClaim":
			wave = 2 // what a pod needs in order to start
		case "MutatingWebhookConfiguration.admissionregistration.k8s.io", "APIService.apiregistration.k8s.io",
			"ValidatingWebhookConfiguration.admissionregistration.k8s.io":
			wave = 4 // these would block the very workloads that serve them
		}
		all[wave] = append(all[wave], o)
	}
	return all[:]
}

// defines returns the kind that a CustomResourceDefinition defines.
func defines(o *manifest.Object) (schema.GroupKind, bool) {
	var definition struct {
		Spec struct {
			Group string
			Names struct{ Kind string }
		}
	}
	ok := o.GroupVersionKind().GroupKind().String() == definitionKind && json.Unmarshal(o.JSON, &definition) == nil
	return schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind}, ok
}

const (
	// A new kind is served within moments, and its schema follows within seconds.
	servingPatience = time.Minute
	schemaPatience  = 10 * time.Second
	// faultPatience is for an API server that cannot be read just now.
	faultPatience   = 10 * time.Second
	rediscoverEvery = 500 * time.Millisecond
)

// settle waits for the verdicts in a wave that are likely to improve.
func (a *applier) settle(ctx context.Context, wave []*manifest.Object) {
	start := time.Now()
	tick := time.NewTicker(rediscoverEvery)
	defer tick.Stop()
	for {
		wave = slices.DeleteFunc(slices.Clone(wave), func(m *manifest.Object) bool {
			c, ok := a.board.card(m)
			return !ok || !a.improving(c.known, start)
		})
		if len(wave) == 0 {
			return
		}
		a.out.status("waiting for the API server to serve " + wave[0].Kind)
		select {
		case <-a.board.changed:
		case <-tick.C:
			a.Engine.Rediscover()
		case <-ctx.Done():
			return
		}
	}
}

func (a *applier) improving(v engine.Verdict, waveStart time.Time) bool {
	redefined := !a.DryRun && a.redefined[v.Object.ID().GroupKind()]
	switch {
	case redefined && unserved(v):
		return time.Since(waveStart) < servingPatience
	case redefined && len(v.Result.Problems) > 0:
		return time.Since(waveStart) < schemaPatience
	}
	return unreadableForNow(v) && time.Since(a.started) < faultPatience
}

func unserved(v engine.Verdict) bool {
	return unknown(v) && (v.Object.Reason == informer.ReasonUnknownKind || v.Object.Reason == informer.ReasonUnknownVersion)
}

func unreadableForNow(v engine.Verdict) bool {
	return unknown(v) && slices.Contains([]string{informer.ReasonUnreachable, informer.ReasonServerError,
		informer.ReasonThrottled, informer.ReasonAPIUnavailable}, v.Object.Reason)
}
