package statuspage

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// clusterScoped is the namespace filter for objects that have none. No namespace can be so named.
const clusterScoped = "(cluster)"

// accepted is the state filter for objects with drift that the baseline accepts, whatever their state.
const accepted report.State = "accepted"

// filter narrows a list. Its zero value lets everything pass.
type filter struct {
	Search, Namespace, Kind, Application string
	State                                report.State

	terms []string
	// kinds has the kind that the cluster knows by each word of the terms, if any.
	kinds map[string]schema.GroupKind
}

func parseFilter(values url.Values) filter {
	return filter{
		Search: values.Get("q"), Namespace: values.Get("namespace"), Kind: values.Get("kind"),
		Application: values.Get("application"), State: report.State(values.Get("state")),
		terms: strings.Fields(strings.ToLower(values.Get("q"))),
	}
}

func (f *filter) findKinds(kindNamed func(string) schema.GroupKind) {
	f.kinds = map[string]schema.GroupKind{}
	for word := range strings.SplitSeq(strings.Join(f.terms, "/"), "/") {
		f.kinds[word] = kindNamed(word)
	}
}

// Narrowed reports whether any filter but the state is set.
func (f filter) Narrowed() bool {
	return f.Search+f.Namespace+f.Kind+f.Application != ""
}

// matchesObject applies every filter but the state.
func (f filter) matchesObject(o *report.Object) bool {
	if !f.selects(o.ID(), o.Application) {
		return false
	}
	if len(f.terms) == 0 {
		return true
	}
	words := []string{
		o.Application, o.Source, string(o.State), string(o.Cause), o.Reason, o.Author().String(), suspension(o),
	}
	for _, field := range o.Fields {
		words = append(words, field.Path, field.Author().String())
	}
	return f.finds(o.ID(), words)
}

func (f filter) selects(id object.ID, application string) bool {
	allows := func(chosen, value string) bool { return chosen == "" || chosen == value }
	ofKind := allows(f.Kind, id.Kind) || f.Kind == kindName(id)
	return ofKind && allows(f.Namespace, namespaceOf(id.Namespace)) && allows(f.Application, application)
}

// finds requires each term of the search in the object's identity or among the words, in any case.
func (f filter) finds(id object.ID, words []string) bool {
	text := strings.ToLower(strings.Join(append(words, id.String(), id.Group), " "))
	isAbsent := func(term string) bool { return !strings.Contains(text, term) && !f.names(term, id) }
	return !slices.ContainsFunc(f.terms, isAbsent)
}

// names reports whether a term names the object's kind as kubectl does, such as "deployments", or names the
// object as kubectl, --only and links do: "deploy/web", "shop/deployment/web" or "Deployment.apps/shop/web".
func (f filter) names(term string, id object.ID) bool {
	isKind := func(word string) bool {
		return f.kinds[word] == id.GroupKind() || selection.NamesKind(word, id.GroupKind()) ||
			word != "" && strings.HasPrefix(strings.ToLower(id.Kind), word)
	}
	if id.Kind == "" { // an application has none
		return false
	}
	parts := strings.Split(term, "/")
	isName := strings.HasPrefix(strings.ToLower(id.Name), parts[len(parts)-1])
	switch len(parts) {
	case 1:
		return isKind(term)
	case 2:
		return isName && isKind(parts[0])
	case 3:
		return isName && (parts[0] == id.Namespace && isKind(parts[1]) || isKind(parts[0]) && parts[1] == id.Namespace)
	default:
		return false
	}
}

func namespaceOf(namespace string) string {
	return cmp.Or(namespace, clusterScoped)
}
