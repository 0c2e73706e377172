package docs

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

//go:generate go test -run ^TestErrorReference$ -update

var update = flag.Bool("update", false, "rewrite the list of error reasons")

// reasonConstant is the declaration of an error's reason, with the comment that says what it means.
var reasonConstant = regexp.MustCompile(`(?m)^(?:\t|const )[rR]eason[A-Z]\w* += "([A-Z]\w+)"(?: +// (.+))?$`)

func TestErrorReference(t *testing.T) {
	const page, mark = "docs/reference/errors.md", generatedMark + "is written by `make generate`, from the comments on the reasons' constants. -->\n"
	meanings := map[string]string{}
	for _, file := range files(t, []string{"cmd", "internal", "pkg"}, ".go") {
		for _, match := range reasonConstant.FindAllStringSubmatch(read(t, file), -1) {
			meanings[match[1]] = cmp.Or(meanings[match[1]], match[2])
		}
	}
	prose, _, _ := strings.Cut(read(t, page), mark)
	want := prose + mark + "\n| Reason | Means |\n|---|---|\n"
	for _, reason := range slices.Sorted(maps.Keys(meanings)) {
		if meanings[reason] == "" {
			t.Errorf("the constant for %q needs a comment on its line that says what it means", reason)
		}
		want += fmt.Sprintf("| `%s` | %s |\n", reason, regexp.MustCompile(`--[a-z-]+`).ReplaceAllString(meanings[reason], "`$0`"))
	}
	if *update {
		if err := os.WriteFile(filepath.Join(root, page), []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if read(t, page) != want {
		t.Errorf("%s is out of date; run `make generate`", page)
	}
}
