package rules

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestByHand(t *testing.T) {
	for _, c := range []struct{ story, field, undone, left string }{
		{story: "k9s a=2 b= c=1", undone: "a b c"},
		{story: "helm a=2; k9s b=2", left: "name it with --field"},
		{story: "helm a=2; k9s b=2", field: "b", undone: "b"},
		{story: "record; helm a=2; k9s b=2", undone: "b"},
		{story: "manifest a=2 b=2; k9s b=3", left: "may never have been deployed"},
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

func TestByHandCallsNothingCleanThatHasNoOwner(t *testing.T) {
	const (
		declared, reordered = "list: [{name: a}, {name: b}]", "list: [{name: b}, {name: a}]"
		items               = `{"f:list":{"k:{\"name\":\"a\"}":{"f:name":{}},"k:{\"name\":\"b\"}":{"f:name":{}}}}`
		atomic              = `{"f:list":{}}`
	)
	for _, c := range []struct {
		name, owned, application string
		class                    compare.Class
		deployed, named          bool
		want                     string
	}{
		{name: "an order, under a record", owned: items, class: compare.Nobody, deployed: true, want: "undone"},
		{name: "an order, under files", owned: items, class: compare.Nobody, want: "left"},
		{name: "an order that --field names", owned: items, class: compare.Nobody, named: true, want: "undone"},
		{name: "an order, under a checkout", owned: items, class: compare.Nobody, application: "flux:a/b", named: true, want: "left"},
		{name: "a list that the deployer wrote whole", owned: atomic, class: compare.Deployer, deployed: true, want: "kept"},
		{name: "a value with no owner", owned: "{}", class: compare.Nobody, deployed: true, want: "left"},
	} {
		s, path := subject(t, "Widget.example.com", declared, reordered), fieldpath.MakePathOrDie("list")
		s.Object.Application, s.Policy.Deployed = c.application, c.deployed
		s.Input.Live.Managers = []object.Manager{{Name: "helm", Operation: "Apply", Fields: unique.Make(c.owned)}}
		s.Result.Findings = []compare.Finding{{Path: path, Change: compare.Modified, Class: c.class, Reordered: c.owned == items}}
		var named func(fieldpath.Path) bool
		if c.named {
			named = path.Equals
		}
		selection := (*Edits)(nil).Next(s, time.Now()).ByHand(named)
		got := map[string]int{"undone": len(selection.Findings()), "left": len(selection.Left()), "kept": len(selection.NotByHand())}
		if got[c.want] != 1 {
			t.Errorf("%s: got %v, want it %s", c.name, got, c.want)
		}
	}
}
