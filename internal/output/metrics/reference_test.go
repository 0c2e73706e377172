package metrics

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the reference in docs/reference/metrics.md")

func TestReferenceIsCurrent(t *testing.T) {
	const file, marker = "../../../docs/reference/metrics.md", "<!-- The rest is generated from internal/output/metrics/catalog.go by `go generate`. -->\n"
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), marker)
	var want strings.Builder
	want.WriteString(prose + marker)
	for _, s := range catalog {
		fmt.Fprintf(&want, "\n### %s\n\n| Metric | Type | Labels | Meaning |\n|---|---|---|---|\n", s.title)
		for _, d := range s.metrics {
			labels := strings.Join(d.labels, ", ")
			if d.personal {
				labels += ", (user)"
			}
			if d.routed {
				labels += `, label_\*`
			}
			fmt.Fprintf(&want, "| `%s` | %s | %s | %s |\n", d.name, d.typ, labels, strings.ReplaceAll(d.help, "<", `\<`))
		}
	}
	if *update {
		if err := os.WriteFile(file, []byte(want.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if d := cmp.Diff(want.String(), string(page)); d != "" {
		t.Errorf("docs/reference/metrics.md is out of date; run go generate ./...\n%s", d)
	}
}
