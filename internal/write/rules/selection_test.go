package rules

import (
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"
)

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
