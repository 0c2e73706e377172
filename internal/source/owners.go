package source

import (
	"time"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Argo CD's tracking label may have any key, so its field manager counts as its mark. That names no
// Application: only their inventories tell, and anyArgoApplication matches none of their names.
const (
	argoManager        = "argocd-controller"
	anyArgoApplication = string(appname.ArgoCD)
)

// Mark is a deployer's sign, on a live object, of the application that it deployed the object for.
type Mark struct {
	// Application is empty if the object bears no mark.
	Application string
	// Applied is when the deployer last changed the object.
	Applied time.Time
}

// MarkOf returns an object's mark, from its metadata alone.
// A label without the deployer's field manager is no mark, since controllers copy labels to what they make.
func MarkOf(live *object.Live) Mark {
	var mark Mark
	for _, m := range live.Managers {
		switch {
		case m.Name == knowntools.FluxManager && m.IsApply():
			labels := live.Metadata().Labels
			if labels[knowntools.FluxName] == "" {
				return Mark{}
			}
			return Mark{appname.Flux.Name(labels[knowntools.FluxNamespace], labels[knowntools.FluxName]), m.Time()}
		case m.Name == argoManager && mark.Application == "":
			mark = Mark{anyArgoApplication, m.Time()}
		}
	}
	return mark
}

// Owners tells which application an object belongs to, though no manifest declares it.
type Owners struct {
	applications map[string]*Application
	listed       map[object.ID]string
	unpruned     map[object.ID]string
}

// NewOwners indexes the inventories of a snapshot.
func NewOwners(s *Snapshot) *Owners {
	o := &Owners{
		applications: map[string]*Application{}, listed: map[object.ID]string{}, unpruned: map[object.ID]string{},
	}
	for _, a := range s.Applications {
		o.applications[a.Name] = a
		for id := range a.Policy.Inventory {
			o.listed[id] = a.Name
		}
		for _, id := range a.Policy.Unpruned {
			o.unpruned[id] = a.Name
		}
	}
	return o
}

// Of returns the application of an undeclared object, or "". The object is
// orphaned if its deployer says so, or if it bears the mark of an application that no longer has it.
func (o *Owners) Of(id object.ID, mark Mark) (application string, orphaned bool) {
	if name, left := o.unpruned[id]; left {
		return name, true
	}
	if name, listed := o.listed[id]; listed {
		return name, false
	}
	a := o.applications[mark.Application]
	switch {
	case a == nil || mark.Application == "":
		return "", false
	case a.Policy.Inventory == nil:
		return a.Name, a.Uncovered == "" && len(a.Manifests.Errors) == 0 && a.Behind == "" && !a.Policy.OtherRevision
	case a.Policy.InventoryTime.IsZero():
		return a.Name, a.Behind == ""
	}
	// A release creates its objects before it lists them, so only an older object is orphaned.
	// Times are in whole seconds, so one of the same time is orphaned only if the deployer is at rest.
	tie := mark.Applied.Equal(a.Policy.InventoryTime) && a.Policy.ReadOnly == ""
	return a.Name, mark.Applied.Before(a.Policy.InventoryTime) || tie
}
