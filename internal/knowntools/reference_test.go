package knowntools

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

//go:generate go test -run ^TestToolReference$ -update

var update = flag.Bool("update", false, "rewrite the list of known tools")

func TestToolReference(t *testing.T) {
	const file, mark = "../../docs/reference/tools.md", "<!-- The rest is written by `make generate`, from internal/knowntools. -->\n"
	page, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	prose, _, _ := strings.Cut(string(page), mark)
	want := prose + mark + "\n| Tool | People | Deployers | Controllers | May change some fields of |\n|---|---|---|---|---|\n"
	byName := func(a, b Tool) int { return strings.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)) }
	for _, tool := range slices.SortedFunc(slices.Values(known), byName) {
		deployers := codeList(tool.Deployers, "")
		deployers = append(deployers, codeList(tool.Appliers, " (server-side apply)")...)
		want += "| " + tool.Name + " |"
		for _, cell := range [][]string{codeList(tool.People, ""), deployers, codeList(tool.Controllers, ""), changedKinds(tool)} {
			want += " " + strings.Join(cell, ", ") + " |"
		}
		want += "\n"
	}
	want += fmt.Sprintf("\nThese names count as scripts: %s.\n", strings.Join(codeList(scriptManagers, ""), ", "))
	if *update {
		if err := os.WriteFile(file, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if string(page) != want {
		t.Errorf("%s is out of date; run `make generate`", file)
	}
}

func codeList(names []string, remark string) (list []string) {
	for _, name := range names {
		list = append(list, "`"+name+"`"+remark)
	}
	return list
}

func changedKinds(tool Tool) []string {
	var kinds []string
	for _, change := range tool.Changes {
		if len(change.Kinds) == 0 {
			return []string{"any kind"}
		}
		kinds = append(kinds, change.Kinds...)
	}
	slices.Sort(kinds)
	return codeList(slices.Compact(kinds), "")
}
