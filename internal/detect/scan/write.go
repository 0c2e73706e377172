package scan

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// agent is the sort of writer behind a change.
type agent uint8

const (
	// byTool is a controller, an operator, or whatever else is neither a deployer nor a person.
	byTool agent = iota
	byDeployer
	byPerson
	// byPersonOrDeployer made a removal, of a sort that this object's deployer also makes without a trace.
	byPersonOrDeployer
)

func (a agent) mayBePerson() bool { return a == byPerson || a == byPersonOrDeployer }

// change is a value that the scan saw change.
type change struct {
	path fieldpath.Path
	// before and after are nil for an absent value. Neither is masked.
	before, after json.RawMessage
	agent         agent
	// manager is empty, and time zero, for a write that left no entry in managedFields.
	manager string
	time    time.Time
	// resourceVersion is that of the write, and seen is when it arrived.
	resourceVersion string
	seen            time.Time
	// onEdit is set if before was itself an edit, which the scan had not seen arrive.
	onEdit bool
}

// side is one of the two versions of a write.
type side struct {
	examination
	content *fields.Finder
}

func (s side) valueAt(path fieldpath.Path) json.RawMessage {
	value, ok := s.content.Lookup(path)
	if !ok {
		return nil
	}
	text, _ := json.Marshal(value) // it was decoded from JSON
	return text
}

// owner returns the entry that decides who wrote a path, or nil.
// Whoever shares a value with a deployer has not edited it.
func (s side) owner(path fieldpath.Path) (found *entry) {
	for _, e := range s.entries {
		switch {
		case !fields.Touches(e.fields, path):
		case e.class == compare.Deployer:
			return e
		case found == nil || e.Unix >= found.Unix:
			found = e
		}
	}
	return found
}

// write is the step from one version of an object to the next. After a gap in the watch it may be several.
type write struct {
	before, after side
	changes       []change
	// deployed is set if a deployer took part.
	deployed bool
}

var replicasPath = fieldpath.MakePathOrDie("spec", "replicas")

// readWrite tells what changed between two versions, and who changed it. Autoscaled is asked
// about a scaling for which the server records no owner: one to zero, or of a count that nobody declared.
func (c classifier) readWrite(id object.ID, before, after *object.Live, autoscaled func(change) bool) (*write, error) {
	w, owned := &write{}, fieldpath.NewSet(replicasPath)
	for s, live := range map[*side]*object.Live{&w.before: before, &w.after: after} {
		content, err := object.Decode(live.Body)
		if err != nil {
			return nil, fmt.Errorf("%s is not valid JSON", id) // the decoder's error may quote a credential
		}
		s.examination, err = c.examine(id, live)
		if err != nil {
			return nil, err
		}
		s.content = fields.NewFinder(content)
		for _, e := range s.entries {
			owned = owned.Union(e.fields)
		}
	}
	paths := fields.Changed(w.before.content, w.after.content, owned)
	writer := w.writer(paths)
	w.deployed = writer != nil && writer.class == compare.Deployer

	now := time.Now().UTC().Truncate(time.Second)
	for _, path := range paths {
		if c.comparator.IsBookkeeping(id, path) {
			continue
		}
		found := change{
			path: path, before: w.before.valueAt(path), after: w.after.valueAt(path),
			resourceVersion: after.ResourceVersion, seen: now,
		}
		owner := w.after.owner(path)
		if owner == nil || found.after == nil {
			owner = writer
		}
		switch {
		case owner != nil && c.comparator.IsOwnWrite(id, path, owner.Name):
			continue
		case owner != nil:
			found.agent, found.manager, found.time = owner.agent(), owner.Name, owner.Time()
		case !path.Equals(replicasPath):
			found.agent = w.remover(path)
		case !autoscaled(found) && !w.before.owner(path).mayBeOperators():
			found.agent = byPerson
		}
		w.changes = append(w.changes, found)
	}
	return w, nil
}

// writer returns the entry that shows a trace of the write, or nil. Across a gap there may be several:
// then it is not a person's, so that nobody is blamed for what a tool may have removed.
func (w *write) writer(changed []fieldpath.Path) (found *entry) {
	for _, e := range w.after.entries {
		i := slices.IndexFunc(w.before.entries, func(earlier *entry) bool { return earlier.SameEntry(e.Manager) })
		isNewer := i < 0 || e.Unix > w.before.entries[i].Unix
		wrote := isNewer || slices.ContainsFunc(changed, func(path fieldpath.Path) bool {
			_, present := w.after.content.Lookup(path)
			return present && fields.Touches(e.fields, path)
		})
		outranks := found == nil || found.class == compare.Person || e.class == compare.Deployer
		if wrote && e.Subresource != "status" && outranks {
			found = e
		}
	}
	return found
}

// remover tells who removed a value in a write that left no trace, by who had put it there.
func (w *write) remover(path fieldpath.Path) agent {
	former := w.before.owner(path)
	value, _ := w.before.content.Lookup(path)
	switch {
	case former == nil || fields.IsZero(value): // an operator that writes an object back drops its zeros
		return byTool
	case former.class == compare.Person:
		return byPerson
	case former.class != compare.Deployer && former != w.before.creation, former.mayBeOperators():
		return byTool
	case isAnyApply(former.Manager):
		return byPerson
	}
	return byPersonOrDeployer
}

// mayBeOperators reports whether an entry, which may be nil, is of an unknown program that updates objects.
// Such a program removes its own fields and scales its own workloads all day, and leaves no trace of either.
func (e *entry) mayBeOperators() bool {
	return e != nil && e.class == compare.Unlisted && !isAnyApply(e.Manager) && !knowntools.IsScript(e.Name)
}

func (e *entry) agent() agent {
	switch e.class {
	case compare.Person:
		return byPerson
	case compare.Deployer:
		return byDeployer
	}
	return byTool
}

// by returns the changes of one sort of writer.
func (w *write) by(a agent) []change {
	return slices.DeleteFunc(slices.Clone(w.changes), func(c change) bool { return c.agent != a })
}
