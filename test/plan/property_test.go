package plan

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/harness"
)

// setting is one value that a manifest or a person can set. Its patches are strategic ones for a built-in kind.
type setting struct {
	path fieldpath.Path
	// set has a %s for the value. unset is empty for a value that is always there.
	set, unset string
	values     []string
}

var (
	words     = []string{`"a"`, `"b"`, `"c"`, `"d"`}
	container = fieldpath.MakePathOrDie("spec", "template", "spec", "containers", fieldpath.KeyByFields("name", "web"))
)

func inContainer(members string) string {
	return `{"spec":{"template":{"spec":{"containers":[{"name":"web",` + members + `}]}}}}`
}

func under(parent fieldpath.Path, steps ...any) fieldpath.Path {
	return append(parent.Copy(), fieldpath.MakePathOrDie(steps...)...)
}

func variable(name string) setting {
	return setting{
		under(container, "env", fieldpath.KeyByFields("name", name), "value"),
		inContainer(`"env":[{"name":"` + name + `","value":%s}]`), inContainer(`"env":[{"name":"` + name + `","$patch":"delete"}]`), words,
	}
}

func entry(values []string, steps ...string) setting {
	s := setting{set: "%s", values: values}
	for i := range steps {
		s.path = append(s.path, fieldpath.PathElement{FieldName: &steps[i]})
		s.set = `{"` + steps[len(steps)-1-i] + `":` + s.set + `}`
	}
	s.unset = fmt.Sprintf(s.set, "null")
	return s
}

var subjects = map[string]struct {
	base, patchType string
	settings        []setting
}{
	"Deployment": {deployment("%s", "web:1"), "strategic", []setting{
		{under(container, "image"), inContainer(`"image":%s`), "", words},
		variable("A"), variable("B"),
		entry([]string{"7", "8", "9"}, "spec", "minReadySeconds"),
		entry(words, "metadata", "labels", "team"),
		entry(words, "spec", "template", "metadata", "annotations", "note"),
	}},
	"ConfigMap": {`{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"%s"}}`, "strategic", []setting{
		entry(words, "data", "one"), entry(words, "data", "two"),
	}},
	"Widget": {`{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"%s"},"spec":{"fixed":1}}`, "merge", []setting{
		entry(words, "spec", "colour"), entry([]string{`["a"]`, `["b"]`, `["a","c"]`}, "spec", "tags"),
	}},
}

// TestEachPredictedEffectComesAbout plans random releases over random edits, and then really deploys them.
func TestEachPredictedEffectComesAbout(t *testing.T) {
	for seed, d := range deployers {
		t.Run(d.name, func(t *testing.T) {
			t.Parallel()
			e, random := harness.New(t), rand.New(rand.NewPCG(uint64(seed), 26))
			define(t, e, "example.com", "Widget")
			var trials []*trial
			var deployed, proposed []string
			for i := range 24 {
				tr := newTrial(t, random, []string{"Deployment", "Deployment", "ConfigMap", "Widget"}[i%4], fmt.Sprint("o", i))
				trials, deployed, proposed = append(trials, tr), append(deployed, tr.deployed), append(proposed, tr.proposed)
			}
			d.deploy(e, deployed).Exits(0)
			for _, tr := range trials {
				tr.edit(e, random)
			}

			run := d.plan(e, proposed, "--output=json")
			planned := parse(t, run)
			conflicts := 0
			for _, o := range planned.Objects {
				for _, f := range o.Fields {
					if f.Effect == report.EffectConflict {
						conflicts++
					}
				}
			}
			if attempt := d.deploy(e, proposed); (attempt.Wait() != 0) != (conflicts > 0) {
				t.Fatalf("the plan has %d conflicts, and the deploy says:\n%s", conflicts, attempt.Output())
			} else if conflicts > 0 {
				for _, tr := range trials {
					tr.verifyConflict(t, e, planned)
				}
				d.deploy(e, proposed, "--force-conflicts").Exits(0)
			}
			for _, tr := range trials {
				tr.verify(t, e, planned)
			}
		})
	}
}

// trial is one object, with its two manifests.
type trial struct {
	kind, name, deployed, proposed string
	// released and edited are the live object after the first deploy, and after the edits.
	released, edited map[string]any
}

func (tr *trial) ref() string { return tr.kind + "/" + tr.name }

func newTrial(t *testing.T, random *rand.Rand, kind, name string) *trial {
	subject := subjects[kind]
	tr := &trial{kind: kind, name: name, deployed: fmt.Sprintf(subject.base, name)}
	tr.proposed = tr.deployed
	for _, s := range subject.settings {
		pick := func() string {
			if s.unset != "" && random.IntN(3) == 0 {
				return "{}"
			}
			return fmt.Sprintf(s.set, s.values[random.IntN(len(s.values))])
		}
		was := pick()
		will := was
		if random.IntN(3) == 0 {
			will = pick()
		}
		tr.deployed, tr.proposed = merge(t, kind, tr.deployed, was), merge(t, kind, tr.proposed, will)
	}
	return tr
}

func (tr *trial) edit(e *harness.Env, random *rand.Rand) {
	tr.released = e.Get(tr.ref()).Object
	for _, s := range subjects[tr.kind].settings {
		// Two edits in a row may put a value back, and leave it a person's.
		for range max(0, random.IntN(5)-2) {
			patch := fmt.Sprintf(s.set, s.values[random.IntN(len(s.values))])
			if _, present := fields.Lookup(e.Get(tr.ref()).Object, s.path); present && s.unset != "" && random.IntN(3) == 0 {
				patch = s.unset
			}
			e.Kubectl("patch", tr.ref(), "--type", subjects[tr.kind].patchType, "--patch", patch)
		}
	}
	tr.edited = e.Get(tr.ref()).Object
}

// fieldAt returns the field of the plan that is nearest to a path, at it or above it.
func (tr *trial) fieldAt(planned *report.Plan, path string) (found report.PlannedField) {
	for _, f := range fieldsOf(planned, tr.ref()) {
		if strings.HasPrefix(path, f.Path) && len(f.Path) > len(found.Path) {
			found = f
		}
	}
	return found
}

// verifyConflict is for after a failed apply, which must have left exactly the objects with a conflict unwritten.
func (tr *trial) verifyConflict(t *testing.T, e *harness.Env, planned *report.Plan) {
	predicted, writes := false, false
	for _, f := range fieldsOf(planned, tr.ref()) {
		predicted = predicted || f.Effect == report.EffectConflict
		writes = writes || f.Effect == report.EffectChange || f.Effect.Blocks()
	}
	unwritten := true
	for _, s := range subjects[tr.kind].settings {
		unwritten = unwritten && valueOf(e.Get(tr.ref()).Object, s) == valueOf(tr.edited, s)
	}
	if writes && predicted != unwritten {
		t.Errorf("%s: a conflict is predicted: %t; the object was left unwritten: %t\n%s", tr.ref(), predicted, unwritten, tr)
	}
}

func (tr *trial) verify(t *testing.T, e *harness.Env, planned *report.Plan) {
	after := e.Get(tr.ref()).Object
	for _, s := range subjects[tr.kind].settings {
		released, edited, now := valueOf(tr.released, s), valueOf(tr.edited, s), valueOf(after, s)
		got := tr.fieldAt(planned, s.path.String()).Effect
		var right bool
		switch {
		case edited != released && now != edited:
			right = got.Blocks()
		case edited != released:
			right = got == report.EffectSurvive || got == report.EffectAdopt
		case now != edited:
			right = got == report.EffectChange || got == report.EffectConflict
		default:
			right = got == ""
		}
		if !right {
			t.Errorf("%s %s was released as %s, edited to %s and is now %s, but the plan says %q\n%s", tr.ref(), s.path, released, edited, now, got, tr)
		}
	}
}

func (tr *trial) String() string { return "deployed: " + tr.deployed + "\nproposed: " + tr.proposed }

func valueOf(content map[string]any, s setting) string {
	value, _ := fields.Lookup(content, s.path)
	text, _ := json.Marshal(value)
	return string(text)
}
