package manifest

import (
	"fmt"
	"strings"
	"testing"
)

func render(s *Snapshot) string {
	var out strings.Builder
	name := func(o *Object) string {
		return o.APIVersion + " " + o.Kind + " " + strings.TrimPrefix(o.Namespace+"/"+o.Name, "/")
	}
	for _, o := range s.Objects {
		fmt.Fprintf(&out, "object %s: %s\n", o.Source, name(o))
	}
	for _, skipped := range s.Skipped {
		fmt.Fprintf(&out, "skipped %s: %s", skipped.Source, skipped.Reason)
		if skipped.Object != nil {
			fmt.Fprintf(&out, " [%s]%s", name(skipped.Object), skipped.Object.JSON())
		}
		if skipped.Unread {
			out.WriteString(" [unread]")
		}
		out.WriteString("\n")
	}
	for _, err := range s.Errors {
		fmt.Fprintf(&out, "%s %s\n", err.Reason, err)
	}
	return out.String()
}

// summary reads "a b(stale) !ManifestSyntax".
func summary(s *Snapshot) string {
	var words []string
	for _, o := range s.Objects {
		if o.Stale {
			words = append(words, o.Name+"(stale)")
		} else {
			words = append(words, o.Name)
		}
	}
	for _, err := range s.Errors {
		words = append(words, "!"+err.Reason)
	}
	return strings.Join(words, " ")
}

func expect(t *testing.T, s *Snapshot, want string) *Snapshot {
	t.Helper()
	if got := summary(s); got != want {
		t.Fatalf("got %q, want %q:\n%s", got, want, render(s))
	}
	return s
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func loadText(_ testing.TB, text string) *Snapshot { return Parse("stdin", []byte(text)) }
