package wildcard

import "testing"

func TestMatchWith(t *testing.T) {
	for _, c := range []struct {
		wildcard, pattern, text string
		want                    bool
	}{
		{"*", "", "", true},
		{"*", "a", "ab", false},
		{"*", "a*", "a", true},
		{"*", "*.io/*", "k8s.io/a/b", true},
		{"*", "a?[b]", "a?[b]", true},
		{"*", "ab*ba", "aba", false},
		{"*", "a*b*c", "acb", false},
		{"(hidden)", "u:(hidden)@*", "u:secret@*", true},
		{"(hidden)", "u:(hidden)@*", "u:secret@host", false},
	} {
		if got := MatchWith(c.wildcard, c.pattern, c.text); got != c.want {
			t.Errorf("%q against %q: got %v", c.text, c.pattern, got)
		}
	}
}

func TestMatchGlob(t *testing.T) {
	if !MatchGlob("sh?p-[ab]*", "shop-a1") || MatchGlob("[", "[") {
		t.Error("want a valid glob to match, and one that is not valid to match nothing")
	}
}

func TestGlobsAndNamespaces(t *testing.T) {
	for pattern, want := range map[string]struct{ glob, namespace bool }{
		"shop":   {namespace: true},
		"team-*": {glob: true, namespace: true},
		"[ab]?":  {glob: true, namespace: true},
		"[ab":    {glob: true},
		"shop/*": {glob: true},
		`shop\*`: {},
		"a,b":    {},
		"Shop":   {},
		"":       {},
	} {
		if glob, namespace := IsGlob(pattern), IsNamespace(pattern); glob != want.glob || namespace != want.namespace {
			t.Errorf("%q: glob %t and namespace %t, want %+v", pattern, glob, namespace, want)
		}
	}
}
