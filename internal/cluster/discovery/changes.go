package discovery

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
)

// kindSources are the resources whose objects, named NAME.GROUP, add and change kinds.
var kindSources = []informer.Resource{
	{GroupVersionResource: schema.GroupVersionResource{
		Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions",
	}},
	{GroupVersionResource: schema.GroupVersionResource{
		Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices",
	}},
}

// changeTracker turns events on CRDs and APIServices into refreshes. It is safe for concurrent use.
type changeTracker struct {
	schedule *schedule

	mu sync.Mutex
	// groups are those of interest, each with whether all that is wanted of it is served.
	groups    map[string]bool
	allGroups bool
	// synced names the kindSources that have had their first list.
	synced map[string]bool
	// lastChange is when any of them last changed, in a group of interest or not.
	lastChange time.Time
}

func newChangeTracker(s *schedule) *changeTracker {
	return &changeTracker{schedule: s, synced: map[string]bool{}}
}

func (t *changeTracker) watch(ctx context.Context, client *informer.Client) []*informer.Informer {
	var informers []*informer.Informer
	for _, resource := range kindSources {
		i := client.Start(ctx, resource, informer.Options{
			MetadataOnly: true, Optional: true,
			Handler: func(event informer.Event) { t.observe(resource.Resource, event) },
		})
		i.Want(informer.Selection{"": nil})
		informers = append(informers, i)
	}
	return informers
}

func (t *changeTracker) setInterest(groups map[string]bool, allGroups bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.groups, t.allGroups = groups, allGroups
}

func (t *changeTracker) observe(resource string, event informer.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	synced := t.synced[resource]
	if event.Name == "" {
		t.synced[resource] = synced || event.Err == nil
		if synced {
			// Polling may have to start if this watch is down, and a change may have been missed if it is back.
			t.schedule.soon()
		}
		return
	}
	if synced {
		t.lastChange = time.Now()
	}
	_, group, _ := strings.Cut(event.Name, ".")
	complete, relevant := t.groups[group]
	if synced && (relevant || t.allGroups) || relevant && !complete {
		t.schedule.afterCRDChange()
	}
}

// watchingAll reports whether the identity has been allowed to list all the kindSources.
func (t *changeTracker) watchingAll() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !slices.ContainsFunc(kindSources, func(r informer.Resource) bool { return !t.synced[r.Resource] })
}

// changedShortlyBefore reports whether discovery may not have caught up with the last change by then.
func (t *changeTracker) changedShortlyBefore(then time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return then.Sub(t.lastChange) < slices.Max(refreshDelays)
}
