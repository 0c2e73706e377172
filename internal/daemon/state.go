package daemon

import (
	"fmt"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/detect/state"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// State is the part that keeps the history of open findings through a restart.
type State struct {
	// ConfigMap is in driftd's own namespace. An empty name turns the part off.
	ConfigMap string
	Scan      *Scan

	store *state.Store
}

func (s *State) hook(options *engine.Options) {
	if s.ConfigMap != "" {
		options.Previous = func(id object.ID, live *object.Live) *report.Object { return s.store.Previous(id, live) }
	}
}

func (s *State) wire(d *daemon) error {
	if s.ConfigMap == "" {
		return nil
	}
	namespace, err := d.ownNamespace()
	if err != nil {
		return err
	}
	client, err := corev1client.NewForConfig(d.Config)
	if err != nil {
		return fmt.Errorf("set up a client for --state-configmap: %w", err)
	}
	s.store = state.New(state.Options{
		Client: client.ConfigMaps(namespace), Namespace: namespace, Name: s.ConfigMap, Ready: d.ready, Log: d.Log,
		Complete:   func() bool { return len(d.report().Errors) == 0 },
		Reevaluate: func() { d.engine.Reevaluate(); s.Scan.reevaluate() },
	})
	d.beforeJudging = append(d.beforeJudging, s.store.Load)
	d.tasks = append(d.tasks, untilStopped(s.store.Run))
	d.leaderTasks = append(d.leaderTasks, untilStopped(s.store.Lead))
	d.onChange = append(d.onChange, s.store.Observe)
	d.annotators = append(d.annotators, s.store.Annotate)
	return nil
}
