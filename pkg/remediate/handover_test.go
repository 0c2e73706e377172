package remediate

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// managers reads "helm/Apply a b; k9s/Update c": entries, and the keys of a ConfigMap that each owns.
func managers(text string) (all []object.Manager) {
	for entry := range strings.SplitSeq(text, ";") {
		words := strings.Fields(entry)
		if len(words) == 0 {
			continue
		}
		paths := fieldpath.NewSet()
		for _, key := range words[1:] {
			paths.Insert(fieldpath.MakePathOrDie("data", key))
		}
		owned, _ := paths.ToJSON()
		name, operation, _ := strings.Cut(words[0], "/")
		all = append(all, object.Manager{Name: name, Operation: operation, APIVersion: "v1", Fields: unique.Make(string(owned))})
	}
	return all
}

func (o owners) String() string {
	var entries []string
	for _, e := range o {
		words := []string{e.Name + "/" + e.Operation}
		e.Paths.Iterate(func(path fieldpath.Path) { words = append(words, fields.LastName(path)) })
		if len(words) > 1 {
			entries = append(entries, strings.Join(words, " "))
		}
	}
	return strings.Join(entries, "; ")
}

// editedConfigMap is declared with a, b, c and d, and has had its a changed.
func editedConfigMap(t *testing.T, owned string) Target {
	comparator := compare.New(compare.Options{})
	var target Target
	target.Comparator, target.Resource.GroupVersionResource = comparator, schema.GroupVersionResource{Version: "v1", Resource: "configmaps"}
	target.Input = compare.Input{
		ID: object.ID{Kind: "ConfigMap", Namespace: "shop", Name: "settings"}, APIVersion: "v1",
		Desired: []byte(`{"data":{"a":"1","b":"1","c":"1","d":"1"}}`),
		Live:    &object.Live{Body: []byte(`{"data":{"a":"2","b":"1","c":"1","d":"1"},"metadata":{}}`), Managers: managers(owned)},
	}
	input := target.Input
	target.Judge = func(live *object.Live) (compare.Result, error) {
		input.Live = live
		return comparator.Compare(input)
	}
	var err error
	target.Result, err = target.Judge(input.Live)
	if err != nil {
		t.Fatal(err)
	}
	return target
}

func TestWhoGetsTheFieldsBack(t *testing.T) {
	for _, c := range []struct{ name, owned, former, applier, want string }{
		{name: "the deployer", owned: "helm/Apply b c d; k9s/Update a", want: "helm/Apply"},
		{name: "of equals, the applier", owned: "helm/Update b c d; argocd-controller/Apply b c d; k9s/Update a", want: "argocd-controller/Apply"},
		{name: "not an applier of a few fields", owned: "kubectl-create/Update b c d; Terraform/Apply b; k9s/Update a"},
		{name: "the only applier, though unlisted", owned: "pipeline/Apply b; k9s/Update a", want: "pipeline/Apply"},
		{name: "the one whose entry the edit erased", owned: "k9s/Update a", former: "helm/Apply a", want: "helm/Apply"},
		{name: "the application's, if none is on record", owned: "k9s/Update a", applier: "helm", want: "helm/Apply"},
		{name: "the one on record first", owned: "helm/Update b c d; k9s/Update a", applier: "helm-controller", want: "helm/Update"},
	} {
		target := editedConfigMap(t, c.owned)
		target.Applier = c.applier
		if c.former != "" {
			target.Former = &object.Live{Body: target.Input.Desired, Managers: managers(c.former)}
		}
		owner, err := target.deployer()
		got := ""
		if owner != nil {
			got = owner.Name + "/" + owner.Operation
		}
		if got != c.want || err != nil {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, err, c.want)
		}
	}
}

func TestOwnershipMoves(t *testing.T) {
	repair, helm := managers("driftd-repair/Apply")[0], managers("helm/Apply")[0]
	a := fieldpath.MakePathOrDie("data", "a")
	take := func(all owners) (owners, bool) { return all.takeOwnership(repair, []fieldpath.Path{a}) }
	transfer := func(all owners) (owners, bool) { return all.transferFields(RepairManager, helm, fieldpath.NewSet(a)) }
	disown := func(all owners) (owners, bool) { return all.disown(repair) }
	for _, c := range []struct {
		move          func(owners) (owners, bool)
		before, after string
	}{
		{take, "k9s/Update a b; curl/Update a", "k9s/Update b; driftd-repair/Apply a"},
		{take, "helm/Apply b; driftd-repair/Apply a", "helm/Apply b; driftd-repair/Apply a"},
		{transfer, "helm/Apply b; driftd-repair/Apply a c; driftd-repair/Update d", "helm/Apply b c d"},
		{transfer, "k9s/Update b; driftd-repair/Apply c", "k9s/Update b; helm/Apply c"},
		{transfer, "helm/Apply b", "helm/Apply b"},
		{disown, "k9s/Update b; driftd-repair/Apply a", "k9s/Update b"},
		{disown, "driftd-repair/Apply a", "driftd-repair/Apply driftd-restoring"},
	} {
		before, err := ownersOf(&object.Live{Managers: managers(c.before)})
		if err != nil {
			t.Fatal(err)
		}
		after, changed := c.move(before)
		if after.String() != c.after || changed != (c.before != c.after) || before.String() != c.before {
			t.Errorf("%q became %q (changed: %t, the original: %q), want %q", c.before, after, changed, before, c.after)
		}
	}
}

func TestApplyOrPatch(t *testing.T) {
	const restored, owned = `{"a":"1","b":"1","c":"1","d":"1"}`, "helm/Apply b c d; k9s/Update a"
	for _, c := range []struct {
		name, owned string
		// status and data are the server's answer to an apply.
		status     int
		data, want string
	}{
		{"an apply that reaches the goal", owned, http.StatusOK, restored, "dry apply, apply"},
		{"an apply that would drop another field", owned, http.StatusOK, `{"a":"1","b":"1","c":"1"}`, "dry apply, dry patch, patch"},
		{"an apply that repeated list keys defeat", owned, http.StatusInternalServerError, "", "dry apply, dry patch, patch"},
		{"an apply that is forbidden", owned, http.StatusForbidden, "", "dry apply, error"},
		{"no managed fields", "", http.StatusOK, restored, "dry patch, patch"},
	} {
		t.Run(c.name, func(t *testing.T) {
			requests := make(chan string, 10)
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				request, status, data := "patch", http.StatusOK, restored
				if strings.Contains(r.Header.Get("Content-Type"), "apply") {
					request, status, data = "apply", c.status, c.data
				}
				if r.URL.Query().Has("dryRun") {
					request = "dry " + request
				}
				requests <- request
				w.Header().Set("Content-Type", "application/json")
				w.WriteHeader(status)
				if status == http.StatusOK {
					_ = json.NewEncoder(w).Encode(map[string]any{"metadata": struct{}{}, "data": json.RawMessage(data)})
				}
			}))
			defer server.Close()
			target := editedConfigMap(t, c.owned)
			writer, err := NewWriter(&rest.Config{Host: server.URL})
			if err != nil {
				t.Fatal(err)
			}
			op, err := writer.begin(target, target.Result.Findings, RepairManager)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := op.writeContent(t.Context()); err != nil {
				requests <- "error"
			}
			var got []string
			for len(requests) > 0 {
				got = append(got, <-requests)
			}
			if want := strings.Split(c.want, ", "); !slices.Equal(got, want) {
				t.Errorf("sent %s, want %s", fmt.Sprint(got), c.want)
			}
		})
	}
}
