package scan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/wildcard"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// origin is what made an object.
type origin uint8

const (
	other origin = iota
	deployed
	byHand
	declared
	origins
)

// verdict is what an object's metadata says of how it came to be.
type verdict struct {
	origin origin
	// maker is the manager that made an object byHand, and written is the time of the latest write by hand.
	maker   string
	written time.Time
	// edits is sorted by path, and empty for an object made byHand.
	edits []edit
}

func (v *verdict) isFinding() bool { return v.origin == byHand || len(v.edits) > 0 }

// entry is one of managedFields.
type entry struct {
	object.Manager
	class  compare.Class
	fields *fieldpath.Set
	// content counts its fields outside metadata and status.
	content int
	// beganContent is set if it owns a map such as .data or .spec itself, and not only what is in it.
	beganContent bool
}

const clientSideApply = "kubectl-client-side-apply"

// isKubectlApply reports whether an entry is of `kubectl apply`. Before 1.19 kubectl had
// one name for all its commands, and add-on managers still run such versions.
func isKubectlApply(m object.Manager) bool {
	return m.Name == clientSideApply || m.Name == "kubectl" && isAnyApply(m)
}

// isAnyApply reports whether an entry is of an apply, on the server or on the client.
// Unlike an update, an apply leaves a trace of a removal.
func isAnyApply(m object.Manager) bool {
	return m.IsApply() || m.Mentions(corev1.LastAppliedConfigAnnotation)
}

// classifier tells what people did to an object. It does no I/O.
type classifier struct {
	comparator *compare.Comparator
	// applyIsByHand is set if there are manifests, so that what `kubectl apply` made should be among them.
	applyIsByHand bool
}

func (c classifier) classify(id object.ID, live *object.Live) (verdict, error) {
	// Most objects end here, with nothing parsed.
	var quick verdict
	touched := false
	for _, m := range live.Managers {
		class := c.comparator.Classify(m)
		touched = touched || class == compare.Person || isKubectlApply(m)
		if class == compare.Deployer {
			quick.origin = deployed
		}
	}
	if !touched {
		return quick, nil
	}

	examined, err := c.examine(id, live)
	return examined.verdict, err
}

// examination is a verdict with the entries that it rests on.
type examination struct {
	verdict
	entries []*entry
	// creation is the entry of the write that made the object, if that is known.
	creation *entry
}

func (c classifier) examine(id object.ID, live *object.Live) (examination, error) {
	meta := live.Metadata()
	entries, err := c.entriesOf(id, live)
	if err != nil {
		return examination{}, err
	}
	v, maker := c.originOf(id, meta, entries)
	if v.origin != byHand {
		v.edits = c.editsOf(id, entries, maker)
		return examination{v, entries, maker}, nil
	}
	countApplyAsEdit(entries)
	v.maker, v.written = maker.Name, meta.CreationTimestamp.UTC()
	for _, e := range entries {
		if (e == maker || e.class == compare.Person) && e.Time().After(v.written) {
			v.written = e.Time()
		}
	}
	return examination{v, entries, maker}, nil
}

// entriesOf parses managedFields, and classes managers by name alone. With no manifest, an unknown manager
// that owns most of an object may as well be an operator that filled it in.
func (c classifier) entriesOf(id object.ID, live *object.Live) (entries []*entry, _ error) {
	managed, err := fields.ParseManaged(live)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", id, err)
	}
	for _, parsed := range managed {
		m := parsed.Manager
		e := &entry{Manager: m, class: c.comparator.Classify(m), fields: parsed.Paths}
		if m.Name == "kubectl" && m.Operation != "Apply" && isKubectlApply(m) {
			e.class = compare.Deployer
		}
		e.fields.Iterate(func(path fieldpath.Path) {
			if top := path[0].FieldName; top != nil && *top != "metadata" && *top != "status" {
				e.content++
				_, hasChildren := e.fields.Children.Get(path[0])
				e.beganContent = e.beganContent || len(path) == 1 && hasChildren
			}
		})
		entries = append(entries, e)
	}
	return entries, nil
}

// originOf tells what made an object, and returns the maker's entry, whose fields are no edits.
func (c classifier) originOf(id object.ID, meta metav1.ObjectMeta, entries []*entry) (verdict, *entry) {
	maker := makerOf(entries, meta.CreationTimestamp.Time)
	if i := slices.IndexFunc(entries, (*entry).isDeployers); i >= 0 {
		countApplyAsEdit(entries)
		isPlatforms := maker != nil && maker.beganContent && isPlatformObject(id, maker.Name)
		if maker != nil && !isPlatforms && !maker.wasAdoptedBy(entries[i], meta.CreationTimestamp.Time) {
			maker = nil
		}
		return verdict{origin: deployed}, maker
	}
	applied := slices.ContainsFunc(entries, func(e *entry) bool { return isKubectlApply(e.Manager) })
	switch {
	case maker == nil && c.bearsToolsMark(meta):
		return verdict{origin: deployed}, nil
	case maker == nil, bearsPlatformsMark(meta), isPlatformObject(id, maker.Name):
		return verdict{origin: other}, maker
	case maker.class != compare.Person && !isKubectlApply(maker.Manager), len(meta.OwnerReferences) > 0:
		if c.applyIsByHand && !c.bearsToolsMark(meta) {
			countApplyAsEdit(entries)
		}
		return verdict{origin: other}, maker
	case applied && (!c.applyIsByHand || c.bearsToolsMark(meta)):
		return verdict{origin: deployed}, maker
	}
	return verdict{origin: byHand}, maker
}

// countApplyAsEdit classes `kubectl apply` as a person, for an object that something else looks after.
func countApplyAsEdit(entries []*entry) {
	for _, e := range entries {
		if isKubectlApply(e.Manager) {
			e.class = compare.Person
		}
	}
}

// isDeployers reports whether the entry is of a tool that deploys, other than kubectl.
func (e *entry) isDeployers() bool {
	return e.class == compare.Deployer && !isKubectlApply(e.Manager) && abilities[e.Name] != editsOnly
}

// wasAdoptedBy reports whether this entry made the object before the deployer took it over,
// as opposed to a large edit of an object that the deployer made.
func (e *entry) wasAdoptedBy(deployer *entry, created time.Time) bool {
	if isKubectlApply(e.Manager) {
		ownsMore := e.Operation == "Update" && e.content > deployer.content
		return e.Unix < deployer.Unix || e.Unix == deployer.Unix && ownsMore
	}
	return e.Unix < deployer.Unix && e.Unix <= created.Unix()
}

// makerOf returns the entry of the write that created the object, or nil if that
// is gone. The server does not mark it, and moves an entry's time with each write.
func makerOf(entries []*entry, created time.Time) *entry {
	var candidates, original []*entry
	for _, e := range entries {
		switch {
		case e.Subresource != "" || abilities[e.Name] == editsOnly:
		case e.Name == "kubectl" && !isKubectlApply(e.Manager) && !e.beganContent && e.Unix > created.Unix():
			// This is what `kubectl rollout undo` leaves.
		case abilities[e.Name] == createsOnly:
			return e
		default:
			candidates = append(candidates, e)
			if e.content > 0 && e.Unix <= created.Unix() {
				original = append(original, e)
			}
		}
	}
	// A controller may fill in much of an object within the second of its creation.
	if writers := slices.DeleteFunc(slices.Clone(original),
		func(e *entry) bool { return e.class == compare.Controller }); len(writers) > 0 {
		original = writers
	}
	if len(original) > 0 {
		candidates = original
	}
	if len(candidates) == 0 {
		return nil
	}
	return slices.MinFunc(candidates, func(a, b *entry) int {
		switch {
		case a.beganContent == b.beganContent:
			return cmp.Or(cmp.Compare(b.content, a.content), cmp.Compare(a.Unix, b.Unix))
		case a.beganContent:
			return -1
		}
		return 1
	})
}

func (c classifier) bearsToolsMark(meta metav1.ObjectMeta) bool {
	table, marks := c.comparator.Tools(), knowntools.MetadataOf(meta)
	hookOf, _ := table.Hook(marks)
	return table.DeployedBy(marks) != "" || hookOf != ""
}

func isPlatformObject(id object.ID, maker string) bool {
	name := id.Kind + "/" + id.Namespace + "/" + id.Name
	for _, platform := range platformObjects {
		if slices.Contains(platform.makers, maker) && wildcard.MatchAny(platform.objects, name) {
			return true
		}
	}
	return false
}

func bearsPlatformsMark(meta metav1.ObjectMeta) bool {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(meta.Labels)), maps.Keys(meta.Annotations))
	return slices.ContainsFunc(keys, func(key string) bool { return wildcard.MatchAny(platformKeys, key) })
}
