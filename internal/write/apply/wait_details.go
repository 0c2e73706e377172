package apply

import (
	"context"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/driftd/driftd/internal/write/rollout"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	// detailInterval is how often a wait asks about what no watch of a declared object tells: pods and Events.
	detailInterval = 2 * time.Second
	detailTimeout  = 5 * time.Second
)

// details is what pods and Events say of one pending object.
type details struct {
	// stuckPod names a pod of the workload that cannot run.
	stuckPod string
	// deletedJob is how an absent Job ended, if that was asked.
	deletedJob *rollout.Progress
}

// askDetails asks about the first few pending objects, and takes the answers into their statuses.
func (w *waiter) askDetails(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, detailTimeout)
	defer cancel()
	var group sync.WaitGroup
	var asked []*manifest.Object
	answers := make([]details, parallel)
	for _, m := range w.snapshot.Objects {
		entry, _ := w.verdicts.get(m)
		if !w.pending[m] || len(asked) == parallel || !isUnseenJob(entry, w.created[m]) && podSelector(entry) == "" {
			continue
		}
		i := len(asked)
		asked = append(asked, m)
		group.Go(func() { answers[i] = w.detailsOf(ctx, entry) })
	}
	group.Wait()
	for i, m := range asked {
		if ctx.Err() == nil {
			w.details[m] = answers[i]
			entry, _ := w.verdicts.get(m)
			w.update(entry)
		}
	}
}

func podSelector(entry verdictEntry) string {
	if entry.latest.Input.Live == nil {
		return ""
	}
	return rollout.PodSelector(entry.latest.Input.ID.GroupKind(), entry.latest.Input.Live)
}

func (w *waiter) detailsOf(ctx context.Context, entry verdictEntry) details {
	v, id := entry.latest, entry.latest.Input.ID
	if selector := podSelector(entry); selector != "" {
		// Version 0 is served from the API server's cache.
		cached := metav1.ListOptions{LabelSelector: selector, ResourceVersion: "0"}
		pods, err := w.core.Pods(id.Namespace).List(ctx, cached)
		if err != nil {
			return details{} // waiting needs no right to list pods
		}
		return details{stuckPod: rollout.Stuck(pods.Items)}
	}
	about := fields.Set{"involvedObject.kind": id.Kind, "involvedObject.name": id.Name}
	uid := w.created[v.Manifest]
	if uid != "" {
		about["involvedObject.uid"] = uid
	}
	events, err := w.core.Events(id.Namespace).List(ctx, metav1.ListOptions{FieldSelector: about.String()})
	switch {
	case err != nil:
		message := "it does not exist, and its Events cannot be read: " + err.Error()
		return details{deletedJob: &rollout.Progress{Message: message}}
	case len(events.Items) == 0 && uid == "" && v.Policy.Deployed:
		// Each release creates the Job again, and Events last an hour.
		return details{deletedJob: &rollout.Progress{Stage: rollout.Done,
			Message: "an earlier release ran it, and it has been cleaned up"}}
	}
	return details{deletedJob: new(rollout.OfDeletedJob(events.Items))}
}
