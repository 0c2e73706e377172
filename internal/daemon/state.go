package daemon

import (
	"github.com/driftd/driftd/internal/detect/state"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// wireState keeps the history of open findings through a restart.
func (d *daemon) wireState() error {
	if d.StateConfigMap == "" {
		return nil
	}
	d.state = state.New(state.Options{
		Client: d.Cluster.Core.ConfigMaps(d.OwnNamespace), Namespace: d.OwnNamespace, Name: d.StateConfigMap,
		Ready: d.ready, Reevaluate: d.reevaluate, Log: d.Log,
		Complete: func() bool { return len(d.report().Errors) == 0 },
	})
	d.Notify.Shared = d.state
	d.beforeJudging = append(d.beforeJudging, d.state.Load)
	d.tasks = append(d.tasks, untilStopped(d.state.Run))
	d.leaderTasks = append(d.leaderTasks, untilStopped(d.state.Lead))
	d.onChange = append(d.onChange, d.state.Observe)
	d.annotators = append(d.annotators, d.state.Annotate)
	return nil
}

// previous is engine.Options.Previous. What the audit log says of an object outranks the saved state.
func (d *daemon) previous(id object.ID, live *object.Live) (o *report.Object) {
	if d.audit != nil {
		o = d.audit.takeNamed(id, live)
	}
	if o == nil && d.state != nil {
		o = d.state.Previous(id, live)
	}
	return o
}
