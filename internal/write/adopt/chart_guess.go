package adopt

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/compare"
)

// guess is a change of a chart's values that may give a field its live value.
type guess struct {
	settings []setting
	// score orders the guesses. Only a render tells whether one is right.
	score float64
}

// String reads `image.tag="2"`. It only names a list or a map, which may hold more than the edit.
func (g guess) String() string {
	var parts []string
	for _, s := range g.settings {
		part := strings.Join(s.path, ".")
		if text, _ := json.Marshal(s.value); isScalar(s.value) && len(text) <= 80 || s.value == nil {
			part += "=" + string(text)
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " and ")
}

// What a guess scores for each sign that its value sets the field.
const (
	scoreSameContent = 4
	scorePartOfText  = 2
	scoreSameName    = 3
	scoreSimilarName = 2
)

// place is a field at or above a finding, before and after the edit.
type place struct {
	// name is the field's, or its variable's.
	name             string
	declared, wanted any
}

// guesses returns the changes of the values that may end a finding, the likeliest first.
func (r *release) guesses(t *task, f compare.Finding, manifestJSON []byte) ([]guess, error) {
	if r.values == nil {
		values, err := r.chart.Request.TemplateValues()
		if err != nil {
			return nil, err
		}
		r.values = values
	}
	together := slices.DeleteFunc(slices.Clone(t.findings), func(other compare.Finding) bool {
		replaces := fields.Parent(other.Path).Equals(fields.Parent(f.Path)) && excludes(f.Path, other.Path)
		return !other.Path.Equals(f.Path) && !replaces
	})
	in := t.Input
	in.Desired = manifestJSON
	declared, wanted := declaredAndWanted(in, together)
	var places []place
	for path := f.Path; len(path) > 0; path = fields.Parent(path) {
		at := place{name: fields.LastName(path), declared: valueAt(declared, path), wanted: valueAt(wanted, path)}
		if at.name == "value" && path[len(path)-2].Key != nil {
			at.name = fields.AsString(fields.AsMap(valueAt(declared, fields.Parent(path)))["name"])
		}
		if at.name != "" && !slices.Contains([]string{"spec", "template", "metadata"}, at.name) {
			places = append(places, at)
		}
	}
	context := wordsOf(t.Input.ID.Kind + " " + t.Input.ID.Name + " " + f.Path.String())
	if strings.HasPrefix(f.Path.String(), ".spec.template") {
		context = append(context, "pod")
	}

	var all []guess
	visitValues(nil, r.values, func(path []string, value any) {
		for _, at := range places {
			for _, g := range at.guesses(path, value) {
				g.score += relevance(path, context)
				all = append(all, g)
			}
		}
	})
	slices.SortStableFunc(all, func(a, b guess) int { return cmp.Compare(b.score, a.score) })
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(g guess) bool {
		key := fmt.Sprint(g.settings)
		isRepeat := seen[key]
		seen[key] = true
		return isRepeat || len(g.settings) == 0
	}), nil
}

// visitValues visits each value that has a path of keys, in order.
func visitValues(path []string, values map[string]any, visit func(path []string, value any)) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		child := append(slices.Clip(path), key)
		visit(child, values[key])
		visitValues(child, fields.AsMap(values[key]), visit)
	}
}

// guesses returns the ways in which one value may set this field.
func (at place) guesses(path []string, value any) (all []guess) {
	affinity := nameAffinity(path[len(path)-1], at.name)
	offer := func(score float64, next any) {
		all = append(all, guess{settingsOf(path, value, next), score + affinity})
	}
	if isScalar(at.declared) || isScalar(at.wanted) {
		old, text, next := scalarText(at.declared), scalarText(value), scalarText(at.wanted)
		before, after, isPart := strings.Cut(old, text)
		switch {
		case at.name == "image" && fields.AsMap(value) != nil:
			offer(scoreSameContent, withImageValues(fields.AsMap(value), parseImage(old), parseImage(next)))
		case isScalar(value) && text == old && text != "":
			offer(scoreSameContent, typedLike(value, at.wanted))
		case isScalar(value) && text != "" && isPart && at.wanted != nil && len(before+after) < len(next) &&
			strings.HasPrefix(next, before) && strings.HasSuffix(next, after):
			offer(scorePartOfText, typedLike(value, next[len(before):len(next)-len(after)]))
		case affinity > 0 && (value == nil || isScalar(value)):
			offer(0, at.wanted)
		}
		return all
	}

	declared, wanted := at.declared, at.wanted
	var empty any = map[string]any{}
	if isList := fields.AsList(declared) != nil || fields.AsList(wanted) != nil; isList && fields.AsMap(value) != nil {
		declared, wanted = byName(declared), byName(wanted)
	} else if isList {
		empty = []any{}
	}
	declared, wanted = cmp.Or(declared, empty), cmp.Or(wanted, empty)
	isCopied := !fields.IsZero(value) && sharesContent(value, declared)
	if next, err := carry(declared, wanted, cmp.Or(value, empty)); err == nil && isCopied {
		offer(scoreSameContent, next)
	} else if err == nil && affinity > 0 {
		offer(0, next)
	}
	return all
}

// settingsOf returns the fewest settings that turn a value into the next. Helm merges maps, and replaces the rest.
func settingsOf(path []string, value, next any) (settings []setting) {
	old, content := fields.AsMap(value), fields.AsMap(next)
	switch {
	case yamledit.Equal(value, next):
		return nil
	case content == nil || old == nil && value != nil:
		return []setting{{path, next}}
	}
	for _, key := range keysOf(old, content) {
		settings = append(settings, settingsOf(append(slices.Clip(path), key), old[key], content[key])...)
	}
	return settings
}

// withImageValues returns the usual values of an image, with those changed that give the wanted one.
func withImageValues(values map[string]any, declared, wanted image) map[string]any {
	key := "repository"
	if values[key] == nil {
		key = "image"
	}
	repository := fields.AsString(values[key])
	if repository == "" || !strings.HasSuffix(declared.name, repository) {
		return values
	}
	if wanted.name != declared.name {
		name, sameRegistry := strings.CutPrefix(wanted.name, strings.TrimSuffix(declared.name, repository))
		if registry, rest, ok := strings.Cut(wanted.name, "/"); !sameRegistry && ok {
			values, name = with(values, "registry", registry), rest
		}
		values = with(values, key, name)
	}
	if wanted.tag != declared.tag {
		values = with(values, "tag", wanted.tag)
	}
	if wanted.digest != declared.digest {
		values = with(values, "digest", wanted.digest)
	}
	return values
}

// byName turns a list of variables or of flags into the map that many charts take.
func byName(list any) map[string]any {
	content := map[string]any{}
	for _, item := range fields.AsList(list) {
		if flag, isFlag := item.(string); isFlag {
			name, value, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
			content[name] = value
		} else {
			content[fields.AsString(fields.AsMap(item)["name"])] = fields.AsMap(item)["value"]
		}
	}
	return content
}

// sharesContent reports whether a map or a list of the values has an entry that the manifest has too.
func sharesContent(value, declared any) bool {
	for key, child := range fields.AsMap(value) {
		if !fields.IsZero(child) && yamledit.Equal(child, fields.AsMap(declared)[key]) {
			return true
		}
	}
	return slices.ContainsFunc(fields.AsList(value), func(item any) bool {
		return slices.ContainsFunc(fields.AsList(declared), func(other any) bool { return yamledit.Equal(item, other) })
	})
}

func isScalar(v any) bool { return v != nil && fields.AsMap(v) == nil && fields.AsList(v) == nil }

func scalarText(v any) string {
	if !isScalar(v) {
		return ""
	}
	return fmt.Sprint(v)
}

// typedLike returns a scalar as the type that a value has now, if it can be read as one.
func typedLike(value, next any) any {
	text := scalarText(next)
	switch value.(type) {
	case int64:
		if number, err := strconv.ParseInt(text, 10, 64); err == nil {
			return number
		}
	case bool:
		if text == "true" || text == "false" {
			return text == "true"
		}
	}
	return next
}

var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// wordsOf splits names such as podLabels and LOG_LEVEL into words, in lower case and without a plural's s.
func wordsOf(text string) (words []string) {
	for _, each := range word.FindAllString(text, -1) {
		words = append(words, strings.TrimSuffix(strings.ToLower(each), "s"))
	}
	return words
}

// nameAffinity scores how alike the names of a value and of a field are, as replicaCount and replicas.
func nameAffinity(key, field string) float64 {
	own, other := wordsOf(key), wordsOf(field)
	if field == "data" {
		other = []string{"config"}
	}
	lacks := func(words []string) func(string) bool {
		return func(w string) bool { return !slices.Contains(words, w) }
	}
	switch {
	case len(own) == 0 || len(other) == 0:
		return 0
	case slices.Equal(own, other):
		return scoreSameName
	case !slices.ContainsFunc(other, lacks(own)), !slices.ContainsFunc(own, lacks(other)):
		return scoreSimilarName
	}
	return 0
}

// relevance prefers a value whose path has the words of the object and the field,
// as controller.image has for the controller. Of two that are alike in that, it prefers the shorter path.
func relevance(path, context []string) float64 {
	score := -0.01 * float64(len(path))
	words := wordsOf(strings.Join(path, " "))
	slices.Sort(words)
	for _, w := range slices.Compact(words) {
		if slices.Contains(context, w) {
			score++
		} else {
			score -= 0.5
		}
	}
	return score
}
