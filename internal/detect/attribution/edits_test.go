package attribution

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// player plays a story of one ConfigMap, which starts as declared with a=1 and b=1.
// Who owns what follows the server's rules, as the tests in test/repair show them.
type player struct {
	t              *testing.T
	comparator     *compare.Comparator
	id             object.ID
	now, created   time.Time
	declared, data map[string]string
	owners         map[string][]string // managers by key
	times          map[string]int64
	stored         *fieldpath.Set
	basis          Basis
	blind          bool

	live    *object.Live
	history *History
	edits   *Edits
}

func play(t *testing.T, name, deployer, story string) *player {
	start := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	p := &player{t: t, comparator: compare.New(compare.Options{}), id: object.ID{Kind: "ConfigMap", Name: name}, now: start, created: start,
		declared: map[string]string{"a": "1", "b": "1"}, data: map[string]string{}, owners: map[string][]string{}, times: map[string]int64{}}
	p.write(deployer, []string{"a=1", "b=1"})
	p.compare(Unseen)
	for step := range strings.SplitSeq(story, "; ") {
		p.step(strings.Fields(step))
	}
	return p
}

func (p *player) step(words []string) {
	p.now = p.now.Add(2 * time.Second)
	switch words[0] {
	case "record":
		p.basis = Record
	case "checkout":
		p.basis = Checkout
	case "after":
		wait, _ := time.ParseDuration(words[1])
		p.now = p.now.Add(wait - 4*time.Second)
	case "manifest":
		assign(p.declared, words[1:])
		p.compare(ByManifest)
	case "store":
		wanted, _, _ := p.edits.ToStore()
		p.stored = fieldpath.NewSet()
		for kind, paths := range wanted {
			paths.Iterate(func(path fieldpath.Path) {
				p.stored.Insert(append(fieldpath.MakePathOrDie("driftd-protected", "v1", kind), path...))
			})
		}
		p.compare(ByHand)
	case "stop":
		p.blind, p.edits, p.history = true, nil, nil
	case "gap":
		p.blind = true
	case "look":
		p.blind = false
		p.compare(Unseen)
	default:
		p.write(words[0], words[1:])
		p.compare(ByHand)
	}
}

func assign(data map[string]string, changes []string) {
	for _, change := range changes {
		if key, value, _ := strings.Cut(change, "="); value == "" {
			delete(data, key)
		} else {
			data[key] = value
		}
	}
}

// Of these managers, only kustomize-controller makes server-side applies.
func operationOf(manager string) string {
	if manager == "kustomize-controller" {
		return "Apply"
	}
	return "Update"
}

func (p *player) write(manager string, changes []string) {
	isApply := operationOf(manager) == "Apply"
	for _, change := range changes {
		switch key, value, _ := strings.Cut(change, "="); {
		case value == "":
			delete(p.owners, key)
		case value != p.data[key]:
			p.owners[key], p.times[manager] = []string{manager}, p.now.Unix()
		case isApply:
			p.owners[key] = append(p.owners[key], manager)
		}
	}
	if assign(p.data, changes); isApply {
		p.times[manager] = p.now.Unix()
	}
}

func (p *player) version() *object.Live {
	body, _ := json.Marshal(map[string]any{"metadata": map[string]any{"creationTimestamp": p.created}, "data": p.data})
	live := &object.Live{UID: "1", Body: body}
	add := func(manager, operation string, paths *fieldpath.Set) {
		if paths != nil && !paths.Empty() {
			fields, _ := paths.ToJSON()
			live.Managers = append(live.Managers, object.Manager{
				Name: manager, Operation: operation, APIVersion: "v1", Unix: p.times[manager], Fields: unique.Make(string(fields))})
		}
	}
	for _, manager := range slices.Sorted(maps.Keys(p.times)) {
		paths := fieldpath.NewSet()
		for key, owners := range p.owners {
			if slices.Contains(owners, manager) {
				paths.Insert(fieldpath.MakePathOrDie("data", key))
			}
		}
		add(manager, operationOf(manager), paths)
	}
	add(fields.ProtectManager, "Apply", p.stored)
	return live
}

func (p *player) compare(author Author) {
	if p.blind {
		return
	}
	desired, _ := json.Marshal(map[string]any{"data": p.declared})
	in := compare.Input{ID: p.id, APIVersion: "v1", Desired: desired, Live: p.version()}
	result, err := p.comparator.Compare(in)
	if err != nil {
		p.t.Fatal(err)
	}
	if author == ByHand {
		author = AuthorOf(p.comparator.Trace(in, p.live))
	}
	p.live, p.history = in.Live, p.history.Next(result, Step{Author: author, Time: p.now})
	p.edits = p.edits.Next(Observation{Comparator: p.comparator, Input: in, Result: result, History: p.history, Basis: p.basis, Time: p.now})
}

func keysOf(findings []compare.Finding) string {
	var keys []string
	for _, f := range findings {
		keys = append(keys, *f.Path[1].FieldName)
	}
	return strings.Join(keys, " ")
}

func TestRevertible(t *testing.T) {
	const helm, flux = "helm", "kustomize-controller"
	for _, c := range []struct{ deployer, story, undone, says string }{
		{helm, "k9s a=2 b= c=1", "a b c", ""},
		{helm, "k9s a=2; curl a=3 c=1", "a c", ""},
		{helm, "helm a=2; k9s b=2", "b", "deployed by helm"},
		{helm, "helm a=2; k9s a=3 b=2", "", "it came in one write with .data.a"},
		{helm, "helm a=2; k9s b=2 c=1; k9s a=3 c=2", "", "a release had changed it"},
		{flux, "kustomize-controller c=1; k9s c= d=1", "", "also replaced .data.c"},
		{helm, "helm a=2; helm a=1; k9s a=3", "a", ""},
		{helm, "k9s a=2; manifest a=3; k9s a=4", "", "the manifest has changed"},
		{helm, "operator a=2; k9s a=3", "", "another writer had changed it"},
		{helm, "operator c=1; k9s c=2", "", "replaced another writer's value"},
		{helm, "operator c=1 b=", "", "a write by operator"},

		// A release that comes after the edit.
		{flux, "k9s a=2; kustomize-controller a=2 b=1", "", "kustomize-controller"},
		{flux, "k9s c=1; kustomize-controller a=2", "c", "deployed by"},
		{helm, "k9s c=1; helm a=2", "", "a release came after this edit"},
		{helm, "record; k9s c=1; helm a=2", "c", "deployed by"},
		{helm, "k9s c=1; manifest a=2; helm a=2", "", "a release came after this edit"},
		{helm, "k9s c=1; helm a=2; store; manifest a=2", "", "a release came after this edit"},

		// An edit in the middle of a release is weighed once the record has that release.
		{helm, "record; helm a=2; k9s a=3", "", "a release had changed it"},
		{helm, "record; helm a=2; k9s a=3; manifest a=2", "a", ""},
		{helm, "record; operator a=2; k9s a=3; manifest a=4", "", "another writer had changed it"},
		{helm, "record; manifest c=1", "", "the manifest has changed"},
		{helm, "record; manifest c=1; store; stop; look", "", "the manifest has changed"},

		// A checkout counts only for what was seen live.
		{flux, "checkout; k9s a=2", "a", ""},
		{flux, "checkout; stop; manifest a=2; k9s a=3; look", "", "never saw its value live"},
		{flux, "checkout; stop; k9s a=3; look; record; look", "a", ""},

		// A removal alone.
		{flux, "k9s b=", "b", ""},
		{flux, "kustomize-controller b=", "", "came with a release"},
		{flux, "kustomize-controller a=2; after 300ms; kustomize-controller b=", "", "within a second"},
		{helm, "helm b=", "", "only removes a field"},
		{helm, "record; k9s b=", "b", ""},

		// What was not seen.
		{helm, "stop; k9s a=2; look", "a", ""},
		{helm, "stop; k9s a=2; curl b= c=1; look", "", "may be one change with .data.b"},
		{helm, "stop; k9s b=; look; k9s a=2", "a", "did not see it arrive"},
		{helm, "stop; helm a=2; k9s a=3; after 9000h; look", "", "on top of a release by helm"},
		{helm, "record; stop; k9s a=2 b=; look", "a b", ""},
		{helm, "record; stop; operator b=2; k9s a=2; look", "a", "written by operator"},
		{helm, "after 1s; helm a=2 b=2; stop; k9s a=3; look", "", "differs from the manifest"},
		{helm, "stop; helm a=2 b=2; k9s a=3; after 25h; look", "", "differs from the manifest"},
		{flux, "stop; k9s c=1; kustomize-controller a=1 b=1; look", "c", ""},
		{flux, "stop; kustomize-controller c=1; k9s c=2; look", "", "on top of a release"},
		{helm, "record; stop; helm a=2; k9s a=3; look", "a", ""},
		{helm, "helm a=2; store; stop; k9s a=3; after 25h; look", "", "a release had changed it"},
		{helm, "helm a=2; store; helm a=1; k9s a=3", "a", ""},
		{helm, "helm a=2; helm a=1; gap; k9s a=3; look", "a", ""},
		{helm, "gap; helm a=2; k9s a=3; look", "", "the same gap"},
		{helm, "helm a=2; gap; k9s a=3; look", "", "a release had changed it"},
		{helm, "stop; kubectl-create a=2 b=2; look", "", "came with the object"},
	} {
		t.Run(c.story, func(t *testing.T) {
			s := play(t, "settings", c.deployer, c.story).edits.Revertible()
			if got, left := keysOf(s.Findings()), fmt.Sprint(s.Left()); got != c.undone || !strings.Contains(left, c.says) {
				t.Errorf("undoes %q and leaves %s, want %q and %q", got, left, c.undone, c.says)
			}
		})
	}
}

func TestToStore(t *testing.T) {
	for story, want := range map[string]string{
		"k9s a=2":                   "nothing",
		"manifest a=2":              "nothing",
		"stop; helm a=2; look":      "nothing",
		"helm a=2":                  "later",
		"helm a=2; k9s a=3":         "at once",
		"helm a=2; k9s a=":          "at once",
		"helm a=2; store; k9s a=3":  "nothing",
		"helm a=2; store; helm a=1": "later",
	} {
		got := "nothing"
		if _, differs, urgent := play(t, "settings", "helm", story).edits.ToStore(); urgent {
			got = "at once"
		} else if differs {
			got = "later"
		}
		if got != want {
			t.Errorf("%s: stores %s, want %s", story, got, want)
		}
	}
}

func TestByHand(t *testing.T) {
	for _, c := range []struct{ story, field, undone, left string }{
		{story: "k9s a=2 b= c=1", undone: "a b c"},
		{story: "helm a=2; k9s b=2", undone: "b"},
		{story: "script a=2", undone: "a"},
		{story: "manifest a=2; k9s c=2", undone: "c"},
		{story: "manifest a=2 d=1; k9s c=2", undone: "c"},
		{story: "manifest a=2; k9s b= c=1", left: "name it with --field"},
		{story: "manifest a=2; k9s b= c=1", field: "b", undone: "b"},
		{story: "helm a=2; store; k9s a=3", left: "a release had changed it"},
		{story: "kubectl-create a=2 b=2"},
		{story: "record; kubectl-create a=2 b=2", undone: "a b"},
		{story: "checkout; k9s a=2", left: "never saw its value live"},
	} {
		var named func(fieldpath.Path) bool
		if c.field != "" {
			named = fieldpath.MakePathOrDie("data", c.field).Equals
		}
		s := play(t, "settings", "helm", c.story+"; stop; look").edits.ByHand(named)
		got, left := keysOf(s.Findings()), s.Left()
		if got != c.undone || (len(left) == 0) != (c.left == "") || !strings.Contains(fmt.Sprint(left), c.left) {
			t.Errorf("%s: undoes %q and leaves %v, want %q and %q", c.story, got, left, c.undone, c.left)
		}
	}
}

func TestEverything(t *testing.T) {
	for story, want := range map[string]string{
		"manifest a=2 c=1; operator b=2": "a b c",
		"stop; helm a=2; look":           "a",
		"helm a=2; k9s b=2":              "b",
		"helm a=2; store; stop; look":    "",
		"helm a=2; manifest a=3":         "a",
	} {
		if got := keysOf(play(t, "settings", "helm", story).edits.Everything().Findings()); got != want {
			t.Errorf("%s: writes %q, want %q", story, got, want)
		}
	}
}

func TestLeaveToHealer(t *testing.T) {
	for story, want := range map[string]string{"k9s a=2 b=": "", "k9s a=2 c=1": "c", "k9s b= c=1": "b c", "k9s b=; k9s c=1": "c"} {
		s := play(t, "settings", "helm", "record; "+story).edits.Revertible().LeaveToHealer("Argo CD")
		if got := keysOf(s.Findings()); got != want {
			t.Errorf("%s: undoes %q, want %q", story, got, want)
		}
	}
}

func TestAmongNeighbours(t *testing.T) {
	selection := func(id object.ID, path []any, desired, live string) Selection {
		f := compare.Finding{Path: fieldpath.MakePathOrDie(path...), Change: compare.Modified, Desired: []byte(desired), Live: []byte(live)}
		return (&Edits{id: id, edits: make([]edit, 1), result: compare.Result{Findings: []compare.Finding{f}}}).Revertible()
	}
	pod := selection(object.ID{Kind: "Pod", Namespace: "shop"}, []any{"spec", "serviceAccountName"}, `"old"`, `"new"`)
	binding := func(namespace string) Selection {
		subjects := `[{"kind":"ServiceAccount","name":%q,"namespace":"` + namespace + `"}]`
		return selection(object.ID{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"},
			[]any{"subjects"}, fmt.Sprintf(subjects, "old"), fmt.Sprintf(subjects, "new"))
	}
	for name, c := range map[string]struct {
		missing   []object.ID
		neighbour Selection
		undone    int
	}{
		"its binding is undone too":    {nil, binding("shop"), 1},
		"its binding is left":          {nil, binding("shop").LeaveAll("untrusted"), 0},
		"another namespace's is left":  {nil, binding("other").LeaveAll("untrusted"), 1},
		"its old account is missing":   {[]object.ID{{Kind: "ServiceAccount", Namespace: "shop", Name: "old"}}, Selection{}, 0},
		"an unrelated removal is left": {nil, play(t, "neighbour", "helm", "stop; k9s b=; look").edits.Revertible(), 1},
	} {
		if got := len(pod.Among(NewNeighbours(c.missing, []Selection{pod, c.neighbour})).Findings()); got != c.undone {
			t.Errorf("%s: undoes %d findings, want %d", name, got, c.undone)
		}
	}
}

func TestReferencesOf(t *testing.T) {
	for _, c := range []struct {
		kind          string
		path          []any
		desired, live string
		want          []reference
	}{
		{"Secret", []any{"data", "pass"}, `"(hidden)"`, "", []reference{{"", "key", "pass", false}}},
		{"Service", []any{"spec", "selector"}, `{"app":"web","tier":"front"}`, `{"app":"web"}`, []reference{{"", "label", "tier=front", true}}},
		{"Deployment", []any{"spec", "template", "metadata", "labels", "tier"}, `"front"`, "", []reference{{"", "label", "tier=front", false}}},
		{"Pod", []any{"spec", "volumes"}, `[{"configMap":{"name":"old"}}]`, "", []reference{{"", "ConfigMap", "old", true}}},
		{"Deployment", []any{"spec", "replicas"}, "1", "2", nil},
	} {
		f := compare.Finding{Path: fieldpath.MakePathOrDie(c.path...), Change: compare.Removed, Desired: []byte(c.desired), Live: []byte(c.live)}
		if got := referencesOf(object.ID{Kind: c.kind}, f); !slices.Equal(got, c.want) {
			t.Errorf("%s %s: got %v, want %v", c.kind, f.Path, got, c.want)
		}
	}
}

// Each repair in a namespace asks again about every object that has drifted there.
func TestReferencesAreReadOnce(t *testing.T) {
	const findings = 100
	e := &Edits{id: object.ID{Kind: "Pod"}, edits: make([]edit, findings)}
	for range findings {
		e.result.Findings = append(e.result.Findings,
			compare.Finding{Path: fieldpath.MakePathOrDie("spec", "volumes"), Desired: []byte(`[{"configMap":{"name":"old"}}]`)})
	}
	n := NewNeighbours([]object.ID{{Kind: "Secret", Name: "other"}}, nil)
	if got := testing.AllocsPerRun(1, func() { e.Revertible().Among(n) }); got >= findings {
		t.Errorf("asking again takes %.0f allocations", got)
	}
}
