// Package compat_test fails if a change breaks what a release promised. Each
// folder of testdata is one release's record; README.md says how to add one.
package compat_test

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/driftd/driftd/internal/report"
)

var record = flag.String("record", "", "write the present names to the record of this `release`")

func TestNoReleasedNameIsGone(t *testing.T) {
	present := slices.Concat(flags(t), metrics(t), jsonKeys("report ", reflect.TypeFor[report.Report]()))
	if *record != "" {
		slices.Sort(present)
		dir, text := filepath.Join("testdata", *record), strings.Join(present, "\n")+"\n"
		if err := errors.Join(os.MkdirAll(dir, 0o755), os.WriteFile(filepath.Join(dir, "names.txt"), []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	present = append(present, lines(t, "breaks.txt")...)
	for _, release := range releases(t) {
		for _, name := range lines(t, filepath.Join(release, "names.txt")) {
			if !slices.Contains(present, name) {
				t.Errorf("%s had: %s", filepath.Base(release), name)
			}
		}
	}
}

func releases(t *testing.T) []string {
	t.Helper()
	dirs, _ := filepath.Glob("testdata/*")
	if len(dirs) == 0 {
		t.Fatal("no release is recorded")
	}
	return dirs
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// lines leaves out empty lines and comments.
func lines(t *testing.T, path string) []string {
	t.Helper()
	return slices.DeleteFunc(strings.Split(read(t, path), "\n"), func(line string) bool { return line == "" || line[0] == '#' })
}

// cells returns a table's row without its backquotes, or nil if the line does not begin so.
func cells(line, start string) []string {
	if !strings.HasPrefix(line, "| `"+start) {
		return nil
	}
	return strings.Split(strings.ReplaceAll(line[len("| "):], "`", ""), " | ")
}

// flags reads the reference page, which a test in cmd/driftd keeps equal to the code.
func flags(t *testing.T) (names []string) {
	byCommand, command := map[string][]string{}, ""
	for line := range strings.SplitSeq(read(t, "../../docs/reference/configuration.md"), "\n") {
		if name, ok := strings.CutPrefix(line, "## driftd "); ok {
			command = name
		} else if row := cells(line, "-"); len(row) >= 3 {
			words := strings.Fields(strings.ReplaceAll(row[0], ",", ""))
			argument := ""
			if last := len(words) - 1; words[last][0] != '-' {
				words, argument = words[:last], " VALUE"
			}
			for _, name := range words {
				byCommand[command] = append(byCommand[command], strings.TrimSuffix(name+argument+" default "+row[1], " default "))
			}
		}
	}
	// A flag may move between one command and all.
	for command, own := range byCommand {
		for _, name := range slices.Concat(own, byCommand[""]) {
			if command != "" {
				names = append(names, "flag "+command+" "+name)
			}
		}
	}
	return names
}

// metrics reads the reference page, which a test in internal/output/metrics keeps equal to the code.
func metrics(t *testing.T) (names []string) {
	for _, line := range lines(t, "../../docs/reference/metrics.md") {
		if row := cells(line, ""); len(row) >= 4 && slices.Contains([]string{"gauge", "counter", "histogram"}, row[1]) {
			names = append(names, fmt.Sprintf("metric %s %s", row[0], row[1]))
			for label := range strings.FieldsSeq(strings.NewReplacer(",", "", `\`, "").Replace(row[2])) {
				names = append(names, fmt.Sprintf("metric %s label %s", row[0], label))
			}
		}
	}
	return names
}

// jsonKeys lists the path and the type of every key beneath a type.
func jsonKeys(path string, typ reflect.Type) (names []string) {
	switch {
	case typ.Kind() == reflect.Pointer:
		return jsonKeys(path, typ.Elem())
	case typ == reflect.TypeFor[json.RawMessage]():
		return []string{path + " any"}
	case typ.Kind() == reflect.Slice:
		return jsonKeys(path+"[]", typ.Elem())
	case typ.Kind() != reflect.Struct:
		return []string{path + " " + typ.Kind().String()}
	case typ.PkgPath() == "time":
		return []string{path + " time"}
	}
	for field := range typ.Fields() {
		if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); key != "" && key != "-" {
			names = append(names, jsonKeys(path+"."+key, field.Type)...)
		}
	}
	return names
}
