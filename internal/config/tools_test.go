package config

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/compare"
)

const everything = `users: {deployer: ["system:serviceaccount:ci:*"]}
scan: {exclude: [Backup.velero.io]}
tools:
  - name: Tuner
    managers: {person: [p], deployer: [d], controller: [c], applier: [a], operator: [d]}
    manual: true
    ownGroup: example.com
    keys: {tracking: [t], shared: [s], note: [n], own: [o], status: [st]}
    stamps: [{key: k, in: label, values: [v], except: [""], ignoreCase: true, list: true}]
    statusFields: [{kind: Plan.example.com, path: .run}]
    hooks: [{key: h}]
    documents: [Config.example.com]
    keep: [{key: k, in: either}]
    createOnly: [{key: c}]
    patches: [{key: p}]
    changes:
      - kinds: [Deployment.apps]
        paths: [.spec.replicas]
        fields: [weight]
        additionsOnly: true
        anyManager: true
        byWebhook: true
        digestOnly: true
        sleepOnly: true
        notedResourcesOnly: true
        recordedIn: r
        name: n
        manager: m
        when: [{key: w}]
        targetedBy: {kind: Plan.example.com, names: [.spec.target], items: .spec.routes.name, qualified: true}
`

func TestTheFileCanSayAllThatAnEntryCan(t *testing.T) {
	got, err := Parse("driftd.yaml", []byte(everything))
	if err != nil {
		t.Fatal(err)
	}
	tool := knowntools.Tool{
		Name: "Tuner", People: []string{"p"}, Deployers: []string{"d"}, Controllers: []string{"c"},
		Appliers: []string{"a"}, Operators: []string{"d"}, Manual: true, OwnGroup: "example.com",
		TrackingKeys: []string{"t"}, SharedKeys: []string{"s"}, NoteKeys: []string{"n"}, OwnKeys: []string{"o"}, StatusKeys: []string{"st"},
		Stamps:       []knowntools.Mark{{Key: "k", In: knowntools.Label, Values: []string{"v"}, Except: []string{""}, IgnoreCase: true, List: true}},
		StatusFields: []knowntools.Field{{Kind: "Plan.example.com", Path: ".run"}},
		Hooks:        []knowntools.Mark{{Key: "h"}}, Documents: []string{"Config.example.com"},
		Keep:       []knowntools.Mark{{Key: "k", In: knowntools.LabelOrAnnotation}},
		CreateOnly: []knowntools.Mark{{Key: "c"}}, Patches: []knowntools.Mark{{Key: "p"}},
		Changes: []knowntools.Change{{
			Kinds: []string{"Deployment.apps"}, Paths: []string{".spec.replicas"}, Fields: []string{"weight"},
			AdditionsOnly: true, AnyManager: true, ByWebhook: true, When: []knowntools.Mark{{Key: "w"}},
			TargetedBy: knowntools.Reference{Kind: "Plan.example.com", Names: []string{".spec.target"}, Items: ".spec.routes.name", Qualified: true},
			DigestOnly: true, SleepOnly: true, NotedResourcesOnly: true, RecordedIn: "r", Name: "n", Manager: "m",
		}},
	}
	want := Config{
		Options: compare.Options{Tools: []knowntools.Tool{tool}},
		Users:   Users{Deployers: []string{"system:serviceaccount:ci:*"}}, Scan: Scan{Exclude: []string{"Backup.velero.io"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	// A field that is added to an entry must be added to the file too.
	for _, part := range []any{tool, tool.Stamps[0], tool.Changes[0]} {
		for field, value := range reflect.ValueOf(part).Fields() {
			if value.IsZero() {
				t.Errorf("the file does not set %T.%s", part, field.Name)
			}
		}
	}
}

func TestMistakesInATool(t *testing.T) {
	for text, want := range map[string]string{
		"{manual: true}":                                                          "a tool needs a name",
		"{name: a, manual: maybe}":                                                "expected true or false",
		"{name: a, keep: [{values: [x]}]}":                                        "a mark needs a key",
		"{name: a, keep: [{key: k, in: x}]}":                                      "an annotation, a label or either",
		"{name: a, documents: [apps/v1]}":                                         "is not a kind",
		"{name: a, changes: [{fields: [x]}]}":                                     "nobody could make these changes",
		"{name: a, changes: [{paths: [x]}]}":                                      "must start with a dot",
		"{name: a, changes: [{}]}":                                                "this change has no condition",
		"{name: a, statusFields: [{path: .x}]}":                                   "needs a kind and a path",
		"{name: a, changes: [{fields: [x], targetedBy: {kind: A, names: [.a]}}]}": "targetedBy needs kinds",
	} {
		if _, err := Parse("f", []byte("tools:\n  - "+text)); !strings.HasPrefix(fmt.Sprint(err), "f:2: ") || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s:\n got %v\nwant %s", text, err, want)
		}
	}
}

func TestTheFileHasTheLimitsOfAManifest(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	for _, text := range []string{bomb, "ignore: &a [*a]"} {
		if _, err := Parse("f", []byte(text)); err == nil || strings.Contains(err.Error(), "key") {
			t.Errorf("%.30q: got %v, want a refusal before any key is read", text, err)
		}
	}
	if _, err := Read("/dev/zero"); err == nil {
		t.Error("an endless file was accepted")
	}
}

// FuzzParse requires an error that names the file, or options that a Comparator takes.
func FuzzParse(f *testing.F) {
	f.Add([]byte(everything))
	f.Add([]byte("managers: {person: &a [x]}\nignore: [{managers: *a, paths: ['.a[*]'], labels: {a: b}}]"))
	f.Fuzz(func(t *testing.T, text []byte) {
		c, err := Parse("f", text)
		if err != nil && !strings.HasPrefix(err.Error(), "f:") {
			t.Errorf("%v names no file", err)
		}
		compare.New(c.Options)
	})
}
