package adopt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// identity finds a declaration again in the next load. Its namespace is as written.
type identity struct {
	application string
	object.ID
}

func identify(application string, m *manifest.Object) identity {
	id := object.ID{Group: m.GroupVersionKind().Group, Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
	return identity{application, id}
}

// declaration is a manifest with the policy of its application. What adopt has rendered from a chart has no policy.
type declaration struct {
	*manifest.Object
	policy *source.Policy
}

// folder returns the folder that is built or read to give the object.
func (d declaration) folder() string {
	return cmp.Or(d.Origin().Kustomization, filepath.Dir(d.Origin().File))
}

// declarations is one load of all sources. Objects that come from no file are left out: no edit
// is meant for them, and a chart's may differ from one load to the next.
type declarations struct {
	objects map[identity]declaration
	// namesakes has the declarations of each group, kind and name.
	namesakes map[object.ID][]declaration
	errors    []*manifest.Error
}

func (p *Plan) load(ctx context.Context, overlay files) (*declarations, error) {
	snapshot, err := p.options.Load(ctx, overlay)
	if err != nil {
		return nil, err
	}
	d := &declarations{objects: map[identity]declaration{}, namesakes: map[object.ID][]declaration{},
		errors: snapshot.Manifests().Errors}
	for _, a := range snapshot.Applications {
		for _, m := range a.Manifests.Objects {
			if key := identify(a.Name, m); m.Origin().File != "" {
				d.objects[key] = declaration{m, a.Policy}
				d.namesakes[key.WithoutNamespace()] = append(d.namesakes[key.WithoutNamespace()], d.objects[key])
			}
		}
	}
	return d, nil
}

// repeated reports whether another text declares the same object, and would contradict an edit.
func (d *declarations) repeated(key identity, id object.ID) bool {
	own, found := d.objects[key]
	return found && slices.ContainsFunc(d.namesakes[id.WithoutNamespace()], func(other declaration) bool {
		sameObject := id.Namespace == "" || other.Namespace == id.Namespace ||
			other.Namespace == "" && other.policy.Namespace == id.Namespace
		return sameObject && other.policy.Rank == own.policy.Rank &&
			(other.Origin().File != own.Origin().File || other.Source.Line != own.Source.Line)
	})
}

// input returns what a drifted object is compared with in this load.
func (d *declarations) input(key identity, drifted *Drifted) (compare.Input, bool) {
	found, ok := d.objects[key]
	in := drifted.Input
	if ok {
		in.Desired, in.DryRun = found.JSON(), nil
	}
	if found.policy != nil {
		in.Sensitive = found.policy.Sensitive[found.Object]
	}
	return in, ok
}

// compare compares a drifted object as this load declares it. It reports false if that cannot be done.
func (d *declarations) compare(p *Plan, key identity) (compare.Result, bool) {
	in, ok := d.input(key, p.drifted[key])
	result, err := p.options.Comparator.Compare(in)
	return result, ok && err == nil
}

// resolves reports whether this load has none of a task's findings.
func (d *declarations) resolves(p *Plan, t *task) bool {
	result, ok := d.compare(p, t.key)
	own := compare.PathsOf(t.findings)
	isOwn := func(f compare.Finding) bool { return fields.Covers(own, f.Path) }
	return ok && !slices.ContainsFunc(result.Findings, isOwn)
}

// harm says how a load differs from the last good one, other than by having fewer findings, or returns nil.
func (p *Plan) harm(last, next *declarations) error {
	if err := last.newError(next); err != nil {
		return err
	}
	// A file that a controller builds may also be read as it stands, at a lower rank.
	outranked := func(d declaration) bool {
		for key := range p.drifted {
			if own, ok := last.objects[key]; ok && d.policy != nil && own.policy.Rank > d.policy.Rank &&
				own.Kind == d.Kind && own.Origin().File == d.Origin().File {
				return true
			}
		}
		return false
	}
	var harmed []string
	for key, old := range last.objects {
		switch now, ok := next.objects[key]; {
		case ok && (old.SameJSON(now.Object) || p.improves(key, last, next) || outranked(old)):
		case ok && p.drifted[key] != nil:
			harmed = append(harmed, "also change other fields of "+key.String())
		case ok:
			harmed = append(harmed, "also change "+key.String())
		default:
			harmed = append(harmed, "rename or remove "+key.String())
		}
	}
	for key := range next.objects {
		if _, ok := last.objects[key]; !ok {
			harmed = append(harmed, "start to declare "+key.String())
		}
	}
	if len(harmed) > 0 {
		return fmt.Errorf("the edit would %s", slices.Min(harmed))
	}
	return nil
}

// newError goes by file and reason, since an edit moves the lines of old errors.
func (d *declarations) newError(next *declarations) error {
	kindOf := func(err *manifest.Error) [2]string { return [2]string{err.Source.File, err.Reason} }
	if added := lostBy(kindOf, next.errors, d.errors); len(added) > 0 {
		return fmt.Errorf("the manifests would no longer load: %w", added[0])
	}
	return nil
}

// improves reports whether a drifted object's next manifest differs from the cluster in no new way,
// and still has the differences that are not to be adopted.
func (p *Plan) improves(key identity, last, next *declarations) bool {
	if p.drifted[key] == nil {
		return false
	}
	before, okBefore := last.compare(p, key)
	after, okAfter := next.compare(p, key)
	known := indexResult(before)
	chosen, remaining := compare.PathsOf(p.drifted[key].chosen), compare.PathsOf(after.Findings)
	isLost := func(f compare.Finding) bool { return !chosen.Has(f.Path) && !remaining.Has(f.Path) }
	isNewExcuse := func(t compare.Tolerated) bool { return !known.tolerates(t) && !fields.Covers(chosen, t.Path) }
	return okBefore && okAfter && len(after.Problems) <= len(before.Problems) &&
		!slices.ContainsFunc(after.Findings, known.lacks) && !slices.ContainsFunc(before.Findings, isLost) &&
		!slices.ContainsFunc(after.Tolerated, isNewExcuse)
}

// builtFolders returns the folders from which applications take their objects.
func (d *declarations) builtFolders() []string {
	folders := map[string]bool{}
	for key, each := range d.objects {
		if key.application != "" {
			folders[each.folder()] = true
		}
	}
	return slices.Sorted(maps.Keys(folders))
}
