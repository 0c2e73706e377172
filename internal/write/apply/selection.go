package apply

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/references"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// checkSelection reports whether the selected objects can be applied without the rest of their release.
// They cannot if one would begin to use a declared object, or a key of one, that is left out and is not live.
func (a *applier) checkSelection(ctx context.Context, selected []*manifest.Object) bool {
	if a.Selection == nil {
		return true
	}
	unselected := map[object.ID]*manifest.Object{}
	for _, m := range a.snapshot.Objects {
		unselected[m.IDIn(a.Set.Namespace)] = m
	}
	for _, m := range selected {
		delete(unselected, m.IDIn(a.Set.Namespace))
	}
	whole := true
	for _, m := range selected {
		v := a.verdicts.known(m)
		in := v.Input
		if unknown(v) || in.Live != nil && len(v.Result.Findings) == 0 {
			continue
		}
		used := referencesOf(in.ID.Namespace, m.JSON())
		fresh := slices.Clone(used)
		if in.Live != nil {
			before := referencesOf(in.ID.Namespace, in.Live.Body)
			fresh = slices.DeleteFunc(fresh, func(id object.ID) bool { return slices.Contains(before, id) })
		}
		for _, id := range used {
			if lack := a.lack(ctx, id, unselected[id], fresh); lack != "" {
				whole = false
				a.failObject(v, nil, fmt.Sprintf("nothing was applied: it would use %s; add --only %s/%s/%s, "+
					"or take back an edit alone with `driftd undo`", lack, id.Namespace, id.Kind, id.Name))
			}
		}
	}
	return whole
}

// lack names an unselected object, or a key of it, that a selected one would begin to use and that is
// not live, or returns "". Fresh has the references that are new in the selected object.
func (a *applier) lack(ctx context.Context, id object.ID, declared *manifest.Object, fresh []object.ID) string {
	if declared == nil {
		return ""
	}
	isFresh := slices.Contains(fresh, id)
	needed := slices.DeleteFunc(sets.List(references.Keys(declared.JSON())), func(key string) bool {
		return !isFresh && !slices.Contains(fresh, object.ID{Kind: references.Key, Namespace: id.Namespace, Name: key})
	})
	if !isFresh && len(needed) == 0 {
		return ""
	}
	live, err := a.read(ctx, id)
	switch {
	case err != nil:
		return fmt.Sprintf("%s, which is not selected and cannot be read (%v)", id, err)
	case live == nil:
		return fmt.Sprintf("%s, which is not selected and does not exist", id)
	}
	present := references.Keys(live.Body)
	for _, key := range needed {
		if !present.Has(key) {
			return fmt.Sprintf("%s, which is not selected and does not yet have the key %s", id, key)
		}
	}
	return ""
}

func (a *applier) read(ctx context.Context, id object.ID) (*object.Live, error) {
	served, err := a.served(ctx)
	if err != nil {
		return nil, err
	}
	resource, err := served.Preferred(id.GroupKind())
	if err != nil {
		return nil, err
	}
	return a.Client.Get(ctx, resource, id.Namespace, id.Name)
}

func referencesOf(namespace string, body []byte) []object.ID {
	content, _ := object.Decode(body) // the comparison has read it
	return references.In(namespace, content)
}

// findOverwritten notes the objects that --overwrite names, and reports whether each name fits one.
func (a *applier) findOverwritten(ctx context.Context, objects []*manifest.Object) bool {
	if a.Overwrite == nil {
		return true
	}
	served, err := a.served(ctx)
	if err != nil {
		return a.precondition(err)
	}
	for _, m := range objects {
		a.overwritten[m] = a.Overwrite.Matches(served, a.verdicts.known(m).Object.ID(), nil)
	}
	if a.Overwrite.Unmatched() != nil {
		return a.precondition(errors.New("a name in --overwrite fits none of the objects to apply"))
	}
	return true
}
