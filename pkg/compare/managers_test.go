package compare_test

import (
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestClassesGoByWork(t *testing.T) {
	const (
		a           = `f:data: {"f:a": {}}`
		bc          = `f:data: {"f:b": {}, "f:c": {}}`
		abc         = `f:data: {".": {}, "f:a": {}, "f:b": {}, "f:c": {}}`
		lastApplied = "\n" + `f:metadata: {f:annotations: {f:kubectl.kubernetes.io/last-applied-configuration: {}}}`
		helmsMark   = `f:metadata: {f:annotations: {f:meta.helm.sh/release-name: {}}}`
		finalizer   = `f:metadata: {f:finalizers: {'v:"flux"': {}}}`
		three, one  = "data: {a: x, b: x, c: x}", "data: {a: x}"
		kubectl     = "kubectl-client-side-apply"
	)
	// The first entry changed .data.a.
	for name, c := range map[string]struct {
		declared string
		entries  []object.Manager
		want     compare.Class
	}{
		"a pipeline that applies":              {three, []object.Manager{entry("ship Apply", abc)}, compare.Deployer},
		"a pipeline that creates":              {one, []object.Manager{entry("ship", abc)}, compare.Deployer},
		"a pipeline that took over":            {three, []object.Manager{entry("ship Apply", abc), entry(kubectl, bc)}, compare.Deployer},
		"a client-side apply by another name":  {three, []object.Manager{entry("ci", a+lastApplied), entry(kubectl, bc)}, compare.Deployer},
		"a script":                             {three, []object.Manager{entry("script", a), entry("helm", bc)}, compare.Unlisted},
		"a script that took the only field":    {one, []object.Manager{entry("script", a)}, compare.Unlisted},
		"a script, where records were erased":  {three, []object.Manager{entry("script Apply", a)}, compare.Unlisted},
		"an operator that applies over a seed": {"data: {a: x, b: '', c: ''}", []object.Manager{entry("operator Apply", abc), entry("helm", helmsMark)}, compare.Unlisted},
		"kubectl alone":                        {three, []object.Manager{entry(kubectl, abc)}, compare.Deployer},
		"kubectl over Helm":                    {three, []object.Manager{entry(kubectl, a), entry("helm", bc)}, compare.Person},
		"kubectl over all that Helm deployed":  {one, []object.Manager{entry("kubectl Apply", a), entry("helm", helmsMark)}, compare.Person},
		"kubectl over a pipeline":              {three, []object.Manager{entry(kubectl, a), entry("ship Apply", bc)}, compare.Person},
		"kubectl beside Flux's finalizer":      {three, []object.Manager{entry(kubectl, abc), entry("kustomize-controller", finalizer)}, compare.Deployer},
		"kubectl after a repair":               {three, []object.Manager{entry(kubectl, a), entry("driftd-repair Apply", bc)}, compare.Deployer},
		"kubectl after driftd applied it anew": {three, []object.Manager{entry(kubectl, abc), entry("driftd Apply", bc)}, compare.Deployer},
	} {
		t.Run(name, func(t *testing.T) {
			live := "data: {a: z, b: x, c: x}"
			if c.declared == one {
				live = "data: {a: z}"
			}
			in, comparator := pair(configMap+c.declared, live, c.entries...), compare.New(compare.Options{})
			finding := must(comparator.Compare(in)).Findings[0]
			if got := comparator.ClassesOf(in).Of(in.Live.Managers[0]); got != c.want || finding.Class != c.want {
				t.Errorf("the entry is %q and the finding %q, want %q", got, finding.Class, c.want)
			}
			before := &object.Live{UID: in.Live.UID, Body: toJSON(c.declared), Managers: in.Live.Managers}
			if got := comparator.Trace(in, before).Deployer; got != (c.want == compare.Deployer) {
				t.Errorf("a deployer's trace: %v", got)
			}
		})
	}
}

func TestSetOptions(t *testing.T) {
	var c compare.Comparator
	in := pair(configMap+"data: {a: x, b: x}", "data: {a: z, b: x}", entry("robot", `f:data: {"f:a": {}}`))
	for _, controllers := range [][]string{nil, {"robot"}, nil} {
		c.SetOptions(compare.Options{Managers: compare.Managers{Controllers: controllers}})
		if got := len(must(c.Compare(in)).Findings); got != 1-len(controllers) {
			t.Errorf("with controllers %q, got %d findings", controllers, got)
		}
	}
}

func TestIsBookkeeping(t *testing.T) {
	c := compare.New(compare.Options{})
	application := object.ID{Group: "argoproj.io", Kind: "Application"}
	for want, paths := range map[bool][][]any{
		true: {
			{"status", "ready"}, {"metadata", "finalizers"}, {"metadata", "labels"}, {"operation", "sync"},
			{"spec", "template", "metadata", "annotations"}, {"metadata", "annotations", "reconcile.fluxcd.io/requestedAt"},
			{"spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt"},
		},
		false: {{"spec", "replicas"}, {"metadata", "labels", "team"}, {"spec", "template", "metadata", "labels", "team"}, {"data", "metadata"}},
	} {
		for _, parts := range paths {
			if path := fieldpath.MakePathOrDie(parts...); c.IsBookkeeping(application, path) != want {
				t.Errorf("%s: want %v", path, want)
			}
		}
	}
}
