package compare

import (
	"encoding/json"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/wildcard"
)

// standIn takes the place of a declared value that driftd cannot know: one that is encrypted,
// or that Argo CD or `driftd render` has masked. Such a value is judged by its owner.
type standIn struct {
	// text is the value with a mask for each part that is not known.
	text string
	// mayBeZero is set for a number or a switch, which the server may leave out.
	mayBeZero bool
}

var unknownValue = standIn{text: secret.Hidden}

// MarshalJSON gives what a finding shows.
func (s standIn) MarshalJSON() ([]byte, error) { return json.Marshal(s.text) }

// admits reports whether a live value agrees with all that is known of the declared one.
func (s standIn) admits(live any) bool {
	return wildcard.MatchWith(secret.Hidden, s.text, fields.AsString(live))
}

func isStandIn(v any) bool {
	_, ok := v.(standIn)
	return ok
}

// placeStandIns replaces the values that the manifest does not really hold.
func (d *declaration) placeStandIns(in Input) {
	for _, steps := range in.Opaque {
		d.replaceLeaves(steps, func(any) any { return unknownValue })
	}
	if mayHoldCiphertext(in) {
		d.placeForCiphertext(in)
	}
	annotations := fields.AsMap(fields.Nested(d.content, "metadata", "annotations"))
	_, rendered := annotations[secret.MaskedAnnotation]
	delete(annotations, secret.MaskedAnnotation)
	if !rendered && !secret.Is(in.ID) {
		return
	}
	d.replaceLeaves(nil, func(v any) any {
		if text := fields.AsString(v); text == secret.Hidden || rendered && strings.Contains(text, secret.Hidden) {
			return standIn{text: text}
		}
		return v
	})
}

// replaceLeaves replaces each scalar at or beneath steps, and notes whether that placed a stand-in.
func (d *declaration) replaceLeaves(steps []string, replace func(any) any) {
	secret.ReplaceLeaves(d.content, steps, func(v any) any {
		v = replace(v)
		d.opaque = d.opaque || isStandIn(v)
		return v
	})
}

// hasUnknownKey reports whether the members of a map or a keyed list cannot be paired with the live ones.
func (f *field) hasUnknownKey(v any) bool {
	if isStandIn(fields.AsMap(v)[secret.Hidden]) {
		return true
	}
	return f.isKeyedList() && slices.ContainsFunc(fields.AsList(v), func(item any) bool {
		return isStandIn(item) ||
			slices.ContainsFunc(f.keys, func(key string) bool { return isStandIn(fields.AsMap(item)[key]) })
	})
}

func (d *declaration) holdsStandIn(v any) bool {
	return d.opaque && slices.ContainsFunc(fields.Leaves(v), isStandIn)
}

// editor returns the person who owns a value, or part of one, that no deployer shares.
// Whoever shares a field with its deployer has written the deployer's value.
func (cl *classifier) editor(path fieldpath.Path) (owner, bool) {
	paths := []fieldpath.Path{path}
	if secret.Is(cl.ID) && len(path) == 2 && under(path, "data") {
		paths = append(paths, sameKeyIn("stringData", path))
	}
	deployers := cl.owners.where(func(o owner) bool { return o.reportedClass() == Deployer })
	editors := cl.owners.where(func(o owner) bool {
		// `sops -d | kubectl create -f -` is a deploy, unless a tool that masks its values is the deployer.
		isPerson := o.reportedClass() == Person && (o.Name != "kubectl-create" || len(cl.Opaque) > 0)
		return isPerson &&
			slices.ContainsFunc(paths, func(path fieldpath.Path) bool { return o.ownsAlone(path, deployers) })
	})
	return editors.latest(), len(editors) > 0
}

// ownsAlone reports whether the owner has something at or beneath path that none of the others has.
func (o owner) ownsAlone(path fieldpath.Path, others owners) bool {
	if !o.ownsInside(path) {
		return o.owns(path) && len(others.of(path)) == 0
	}
	own := fields.Beneath(o.fields, path).Leaves()
	for _, other := range others {
		own = own.Difference(fields.Beneath(other.fields, path))
	}
	return !own.Empty()
}

// withLiveValues returns a declared value with the live value in place of each stand-in, so that no
// write can hold one. It leaves out a stand-in that has no live value.
func withLiveValues(declared, live any, f *field) any {
	if f == nil {
		f = unschematizedField
	}
	switch declared := declared.(type) {
	case standIn:
		return live
	case map[string]any:
		for name, child := range declared {
			declared[name] = withLiveValues(child, fields.AsMap(live)[name], f.child(name))
			if declared[name] == nil && child != nil {
				delete(declared, name)
			}
		}
	case []any:
		liveItems := fields.AsList(live)
		position := func(i int) int { return i }
		if f.isKeyedList() {
			ids, present := f.identities(declared), newKeyedList(liveItems, f)
			position = func(i int) int { return present.lastIndex(ids[i]) }
		}
		for i, item := range declared {
			var liveItem any
			if at := position(i); 0 <= at && at < len(liveItems) {
				liveItem = liveItems[at]
			}
			declared[i] = withLiveValues(item, liveItem, f.items)
		}
	}
	return declared
}
