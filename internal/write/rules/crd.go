package rules

import (
	"maps"
	"reflect"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

const keepsUnknown = "x-kubernetes-preserve-unknown-fields"

var crdVersions = fieldpath.MakePathOrDie("spec", "versions")

// schemaLoss says how undoing a finding would narrow a CRD, or returns "". The
// server erases a field that has left the schema with the next write to each object.
func (w *Write) schemaLoss(f compare.Finding) string {
	if !w.is("CustomResourceDefinition.apiextensions.k8s.io") ||
		!fields.Within(f.Path, crdVersions) || !w.repair && f.Class == compare.Deployer {
		return ""
	}
	declared := fields.ListAt(w.Declared, crdVersions)
	for _, item := range fields.ListAt(w.Live, crdVersions) {
		have := fields.AsMap(item)
		name, _ := have["name"].(string)
		i := slices.IndexFunc(declared, func(version any) bool { return fields.AsMap(version)["name"] == name })
		if i < 0 || have["served"] == true && fields.AsMap(declared[i])["served"] != true {
			return "the manifest does not serve the version " + name + ", in which objects may be stored or used"
		}
		schemaOf := func(version any) map[string]any {
			return fields.AsMap(fields.AsMap(fields.AsMap(version)["schema"])["openAPIV3Schema"])
		}
		if at := narrowedAt(schemaOf(have), schemaOf(declared[i]), name, w.repair); at != "" {
			return "the manifest's schema is narrower at " + at + ", where objects may hold data"
		}
	}
	return ""
}

// descriptive are the keywords of a schema that decide nothing about which objects it accepts.
var descriptive = []string{"description", "title", "example", "externalDocs", "default"}

// narrowedAt returns the first place at which the schema `to` keeps less data
// than `from`, or "". With constraints, a place at which it may accept less counts too.
func narrowedAt(from, to map[string]any, at string, constraints bool) string {
	if from == nil {
		return ""
	}
	drops := func(keyword string) bool { return from[keyword] == true && to[keyword] != true }
	changesType := to["type"] != nil && from["type"] != to["type"]
	if to == nil || changesType || drops(keepsUnknown) || drops("nullable") || drops("additionalProperties") {
		return at
	}
	properties := fields.AsMap(from["properties"])
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		counterpart := fields.AsMap(fields.AsMap(to["properties"])[name])
		if counterpart == nil && to[keepsUnknown] == true {
			continue
		}
		if found := narrowedAt(fields.AsMap(properties[name]), counterpart, at+"."+name, constraints); found != "" {
			return found
		}
	}
	for _, keyword := range []string{"items", "additionalProperties"} {
		found := narrowedAt(fields.AsMap(from[keyword]), fields.AsMap(to[keyword]), at+"[*]", constraints)
		if found != "" {
			return found
		}
	}
	if constraints && addsConstraint(from, to) {
		return at
	}
	return ""
}

// addsConstraint reports whether `to` has a validation rule that `from` lacks or has otherwise.
func addsConstraint(from, to map[string]any) bool {
	structural := []string{"properties", "items", "additionalProperties", "nullable", keepsUnknown}
	for keyword, rule := range to {
		if !slices.Contains(structural, keyword) && !slices.Contains(descriptive, keyword) &&
			!reflect.DeepEqual(rule, from[keyword]) {
			return true
		}
	}
	return false
}
