package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// player plays a story of one ConfigMap, which starts as declared with a=1 and b=1.
// Who owns what follows the server's rules, as the tests in test/repair show them.
type player struct {
	t              *testing.T
	comparator     *compare.Comparator
	id             object.ID
	now, created   time.Time
	changed        time.Time // the manifest
	sharesFiles    bool
	declared, data map[string]string
	owners         map[string][]string // managers by key
	times          map[string]int64
	stored         *fieldpath.Set
	basis          basis
	blind          bool

	live    *object.Live
	history *attribution.History
	edits   *Edits
}

func play(t *testing.T, name, deployer, story string) *player {
	start := time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)
	p := &player{t: t, comparator: compare.New(compare.Options{}), id: object.ID{Kind: "ConfigMap", Name: name}, now: start, created: start, changed: start,
		declared: map[string]string{"a": "1", "b": "1"}, data: map[string]string{}, owners: map[string][]string{}, times: map[string]int64{}}
	p.write(deployer, []string{"a=1", "b=1"})
	p.compare(attribution.Unseen)
	for step := range strings.SplitSeq(story, "; ") {
		p.step(strings.Fields(step))
	}
	return p
}

func (p *player) step(words []string) {
	p.now = p.now.Add(2 * time.Second)
	switch words[0] {
	case "record":
		p.basis = fromRecord
	case "checkout":
		p.basis = fromCheckout
	case "after":
		wait, _ := time.ParseDuration(words[1])
		p.now = p.now.Add(wait - 4*time.Second)
	case "manifest":
		assign(p.declared, words[1:])
		p.changed = p.now
		p.compare(attribution.ByManifest)
	case "shared":
		p.sharesFiles = true
	case "secret":
		p.id.Kind = "Secret"
	case "undated":
		p.changed = time.Time{}
	case "store":
		wanted, _, _ := p.edits.ToStore()
		p.stored = fieldpath.NewSet()
		for kind, paths := range wanted {
			paths.Iterate(func(path fieldpath.Path) {
				p.stored.Insert(append(fieldpath.MakePathOrDie("driftd-protected", "v1", kind), path...))
			})
		}
		p.compare(attribution.ByHand)
	case "stop":
		p.blind, p.edits, p.history = true, nil, nil
	case "gap":
		p.blind = true
	case "look":
		p.blind = false
		p.compare(attribution.Unseen)
	default:
		p.write(words[0], words[1:])
		p.compare(attribution.ByHand)
	}
}

func assign(data map[string]string, changes []string) {
	for _, change := range changes {
		if key, value, _ := strings.Cut(change, "="); value == "" {
			delete(data, key)
		} else {
			data[key] = value
		}
	}
}

// Of these managers, only kustomize-controller makes server-side applies.
func operationOf(manager string) string {
	if manager == "kustomize-controller" {
		return "Apply"
	}
	return "Update"
}

func (p *player) write(manager string, changes []string) {
	isApply := operationOf(manager) == "Apply"
	for _, change := range changes {
		switch key, value, _ := strings.Cut(change, "="); {
		case value == "":
			delete(p.owners, key)
		case value != p.data[key]:
			p.owners[key], p.times[manager] = []string{manager}, p.now.Unix()
		case isApply:
			p.owners[key] = append(p.owners[key], manager)
		}
	}
	if assign(p.data, changes); isApply {
		p.times[manager] = p.now.Unix()
	}
}

func (p *player) version() *object.Live {
	body, _ := json.Marshal(map[string]any{"metadata": map[string]any{"creationTimestamp": p.created}, "data": p.data})
	live := &object.Live{UID: "1", Body: body}
	add := func(manager, operation string, paths *fieldpath.Set) {
		if paths != nil && !paths.Empty() {
			fields, _ := paths.ToJSON()
			live.Managers = append(live.Managers, object.Manager{
				Name: manager, Operation: operation, APIVersion: "v1", Unix: p.times[manager], Fields: unique.Make(string(fields))})
		}
	}
	for _, manager := range slices.Sorted(maps.Keys(p.times)) {
		paths := fieldpath.NewSet()
		for key, owners := range p.owners {
			if slices.Contains(owners, manager) {
				paths.Insert(fieldpath.MakePathOrDie("data", key))
			}
		}
		add(manager, operationOf(manager), paths)
	}
	add(fields.ProtectManager, "Apply", p.stored)
	return live
}

func (p *player) compare(author attribution.Author) {
	if p.blind {
		return
	}
	desired, _ := json.Marshal(map[string]any{"data": p.declared})
	in := compare.Input{ID: p.id, APIVersion: "v1", Desired: desired, Live: p.version()}
	result, err := p.comparator.Compare(in)
	if err != nil {
		p.t.Fatal(err)
	}
	if author == attribution.ByHand {
		author = attribution.AuthorOf(p.comparator.Trace(in, p.live))
	}
	p.live, p.history = in.Live, p.history.Next(result, attribution.Step{Author: author, Time: p.now})
	v := engine.Verdict{
		Object: &report.Object{}, Policy: &source.Policy{Deployed: p.basis == fromRecord},
		Input: in, Result: result, History: p.history,
	}
	if p.basis != fromFiles {
		v.Object.Application = "flux:shop/apps"
	}
	lastChange := func() time.Time { return p.changed }
	p.edits = p.edits.Next(Subject{Verdict: v, Comparator: p.comparator, LastChange: lastChange, SharesFiles: p.sharesFiles}, p.now)
}

func keysOf(findings []compare.Finding) string {
	var keys []string
	for _, f := range findings {
		keys = append(keys, *f.Path[1].FieldName)
	}
	return strings.Join(keys, " ")
}

func TestRevertible(t *testing.T) {
	const helm, flux = "helm", "kustomize-controller"
	for _, c := range []struct{ deployer, story, undone, says string }{
		{helm, "k9s a=2 b= c=1", "a b c", ""},
		{helm, "k9s a=2; curl a=3 c=1", "a c", ""},
		{helm, "helm a=2; k9s b=2", "b", "deployed by helm"},
		{helm, "helm a=2; k9s a=3 b=2", "", "it came in one write with .data.a"},
		{helm, "helm a=2; k9s b=2 c=1; k9s a=3 c=2", "", "a release had changed it"},
		{flux, "kustomize-controller c=1; k9s c= d=1", "", "also replaced .data.c"},
		{helm, "helm a=2; helm a=1; k9s a=3", "a", ""},
		{helm, "k9s a=2; manifest a=3; k9s a=4", "", "the manifest has changed"},
		{helm, "operator a=2; k9s a=3", "", "another writer had changed it"},
		{helm, "operator c=1; k9s c=2", "", "replaced another writer's value"},
		{helm, "operator c=1 b=", "", "a write by operator"},

		// A release that comes after the edit.
		{flux, "k9s a=2; kustomize-controller a=2 b=1", "", "kustomize-controller"},
		{flux, "k9s c=1; kustomize-controller a=2", "c", "deployed by"},
		{helm, "k9s c=1; helm a=2", "", "a release came after this edit"},
		{helm, "record; k9s c=1; helm a=2", "c", "deployed by"},
		{helm, "k9s c=1; manifest a=2; helm a=2", "", "a release came after this edit"},
		{helm, "k9s c=1; helm a=2; store; manifest a=2", "", "a release came after this edit"},

		// An edit in the middle of a release is weighed once the record has that release.
		{helm, "record; helm a=2; k9s a=3", "", "a release had changed it"},
		{helm, "record; helm a=2; k9s a=3; manifest a=2", "a", ""},
		{helm, "record; operator a=2; k9s a=3; manifest a=4", "", "another writer had changed it"},
		{helm, "record; manifest c=1", "", "the manifest has changed"},
		{helm, "record; manifest c=1; store; stop; look", "", "the manifest has changed"},

		// A checkout counts only for what was seen live.
		{flux, "checkout; k9s a=2", "a", ""},
		{flux, "checkout; stop; manifest a=2; k9s a=3; look", "", "never saw its value live"},
		{flux, "checkout; stop; k9s a=3; look; record; look", "a", ""},

		// A removal alone.
		{flux, "k9s b=", "b", ""},
		{flux, "kustomize-controller b=", "", "came with a release"},
		{flux, "kustomize-controller a=2; after 300ms; kustomize-controller b=", "", "within a second"},
		{helm, "helm b=", "", "only removes a field"},
		{helm, "record; k9s b=", "b", ""},

		// What was not seen.
		{helm, "stop; k9s a=2; look", "a", ""},
		{helm, "stop; k9s a=2; curl b= c=1; look", "", "may be one change with .data.b"},
		{helm, "stop; k9s b=; look; k9s a=2", "a", "did not see it arrive"},
		{helm, "stop; helm a=2; k9s a=3; after 9000h; look", "", "on top of a release by helm"},
		{helm, "record; stop; k9s a=2 b=; look", "a b", ""},
		{helm, "record; stop; operator b=2; k9s a=2; look", "a", "written by operator"},
		{helm, "after 1s; helm a=2 b=2; stop; k9s a=3; look", "", "differs from the manifest"},
		{helm, "stop; helm a=2 b=2; k9s a=3; after 25h; look", "", "differs from the manifest"},
		{flux, "stop; k9s c=1; kustomize-controller a=1 b=1; look", "c", ""},
		{flux, "stop; kustomize-controller c=1; k9s c=2; look", "", "on top of a release"},
		{helm, "record; stop; helm a=2; k9s a=3; look", "a", ""},
		{helm, "helm a=2; store; stop; k9s a=3; after 25h; look", "", "a release had changed it"},
		{helm, "helm a=2; store; helm a=1; k9s a=3", "a", ""},
		{helm, "helm a=2; helm a=1; gap; k9s a=3; look", "a", ""},
		{helm, "gap; helm a=2; k9s a=3; look", "", "the same gap"},
		{helm, "helm a=2; gap; k9s a=3; look", "", "a release had changed it"},
		{helm, "stop; kubectl-create a=2 b=2; look", "", "came with the object"},
	} {
		t.Run(c.story, func(t *testing.T) {
			s := play(t, "settings", c.deployer, c.story).edits.Revertible()
			if got, left := keysOf(s.Findings()), fmt.Sprint(s.Left()); got != c.undone || !strings.Contains(left, c.says) {
				t.Errorf("undoes %q and leaves %s, want %q and %q", got, left, c.undone, c.says)
			}
		})
	}
}

func TestEverythingLeavesAnUnseenReleaseThatIsNewerThanTheManifest(t *testing.T) {
	for story, want := range map[string]string{
		"stop; helm a=2; look":                            "",
		"gap; helm a=2; look":                             "",
		"stop; helm a=2 b= c=1; look":                     "",
		"stop; helm a=2 b=2; k9s a=3; look":               "",
		"stop; manifest a=2; helm a=3; look":              "",
		"stop; helm a=2; after 900ms; manifest a=3; look": "",
		"stop; manifest a=2; undated; look":               "",
		"stop; helm a=2; look; k9s a=3":                   "",
		"stop; helm a=2; look; k9s b=2":                   "b",
		"stop; helm a=2; look; manifest b=2":              "b",
		"stop; helm a=2; look; manifest a=3":              "a",
		"stop; manifest a=2 c=1; look":                    "a c",
		"stop; helm a=2; manifest a=3; look":              "a",
		"stop; helm a=2; manifest a=2; k9s a=3 b=; look":  "a b",
		"stop; manifest a=2; helm a=2; k9s b=; look":      "b",
	} {
		s := play(t, "settings", "helm", story).edits.Everything()
		if got := keysOf(s.Findings()); got != want {
			t.Errorf("%s: undoes %q and leaves %v, want %q", story, got, s.Left(), want)
		}
	}
}

func TestATimeMustBeTheObjectsOwnToOverruleAnotherDeployer(t *testing.T) {
	for _, c := range []struct{ deployer, story, want string }{
		{"helm", "stop; shared; manifest a=2; look", ""},
		{"helm", "stop; secret; manifest a=2; look", ""},
		{"helm", "shared; manifest a=2", "a"},
		{"driftd", "stop; shared; manifest a=2; look", "a"},
	} {
		s := play(t, "settings", c.deployer, c.story).edits.Everything()
		if got := keysOf(s.Findings()); got != c.want {
			t.Errorf("%+v: undoes %q and leaves %v", c, got, s.Left())
		}
	}
}

func TestToStore(t *testing.T) {
	for story, want := range map[string]string{
		"k9s a=2":                   "nothing",
		"manifest a=2":              "nothing",
		"stop; helm a=2; look":      "nothing",
		"helm a=2":                  "later",
		"helm a=2; k9s a=3":         "at once",
		"helm a=2; k9s a=":          "at once",
		"helm a=2; store; k9s a=3":  "nothing",
		"helm a=2; store; helm a=1": "later",
	} {
		got := "nothing"
		if _, differs, urgent := play(t, "settings", "helm", story).edits.ToStore(); urgent {
			got = "at once"
		} else if differs {
			got = "later"
		}
		if got != want {
			t.Errorf("%s: stores %s, want %s", story, got, want)
		}
	}
}
