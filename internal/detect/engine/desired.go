package engine

import (
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
)

// desired is the applications that the records stand for, by name.
type desired map[string]desiredApplication

type desiredApplication struct {
	application *application
	objects     []*manifest.Object
}

// next returns the applications of a snapshot, and the manifests that it removes and adds.
func (d desired) next(snapshot *source.Snapshot) (next desired, removed, added []candidate) {
	next = desired{}
	for _, a := range snapshot.Applications {
		old, now := d[a.Name], desiredApplication{objects: a.Manifests.Objects}
		before, after := old.objects, now.objects
		if old.application != nil && old.application.policy == a.Policy {
			now.application = old.application
			before, after = changedObjects(before, after)
		} else {
			now.application = newApplication(a)
		}
		if old.application != nil && old.application != now.application {
			now.application.deployed = old.application.deployed
		}
		now.application.deployed.Store(deployedOf(a))
		next[a.Name] = now
		removed = appendCandidates(removed, old.application, before)
		added = appendCandidates(added, now.application, after)
	}
	for name, old := range d {
		if _, stays := next[name]; !stays {
			old.application.deployed.Store(&deployed{complete: len(snapshot.Errors) == 0})
			removed = appendCandidates(removed, old.application, old.objects)
		}
	}
	return next, removed, added
}

func (d desired) candidates() (all []candidate) {
	for _, a := range d {
		all = appendCandidates(all, a.application, a.objects)
	}
	return all
}

func appendCandidates(list []candidate, a *application, objects []*manifest.Object) []candidate {
	for _, m := range objects {
		list = append(list, candidate{m, a})
	}
	return list
}

// changedObjects trims what two lists share at either end. An edit to one file leaves that file's objects.
func changedObjects(before, after []*manifest.Object) (removed, added []*manifest.Object) {
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	return before, after
}
