package compare_test

import (
	"testing"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

func TestTrace(t *testing.T) {
	version := func(body string, managers ...object.Manager) *object.Live {
		return &object.Live{UID: "1", Body: toJSON(body), Managers: managers}
	}
	later := func(m object.Manager) object.Manager { m.Unix++; return m }
	const (
		a, ab  = `f:data: {"f:a": {}}`, `f:data: {".": {}, "f:a": {}, "f:b": {}}`
		status = `f:status: {"f:ready": {}}`
		one    = "data: {a: x}"
		two    = "data: {a: x, b: x}"
	)
	helm := entry("helm", a)
	deployer, controller := compare.Trace{Deployer: true}, compare.Trace{Controller: true}

	for name, c := range map[string]struct {
		before, after *object.Live
		want          compare.Trace
	}{
		"created":                    {nil, version(one, helm), deployer},
		"deleted":                    {version(one, helm), nil, compare.Trace{}},
		"a newer time":               {version(two, entry("helm", ab)), version(one, later(helm)), deployer},
		"a new field":                {version(one, helm), version(two, entry("helm", ab)), deployer},
		"a changed value":            {version(one, helm), version("data: {a: z}", helm), deployer},
		"changed through stringData": {version(one, entry("helm Apply", `f:stringData: {"f:a": {}}`)), version("data: {a: z}", entry("helm Apply", `f:stringData: {"f:a": {}}`)), deployer},
		"a removal by hand":          {version(two, entry("helm", ab)), version(one, entry("helm", `f:data: {".": {}, "f:a": {}}`)), compare.Trace{}},
		"an addition by hand to the deployer's empty map": {
			version("data: {}", entry("helm", `f:data: {}`)), version(one, entry("helm", `f:data: {}`), entry("k9s", a)), compare.Trace{},
		},
		"a repair":             {version(one, helm), version(two, helm, entry("driftd-repair Apply", ab)), compare.Trace{}},
		"a controller":         {version(one, helm), version(two, helm, entry("keda", ab)), controller},
		"only status":          {version(one, helm), version(one, helm, entry("k3s status", status)), compare.Trace{}},
		"newer status":         {version(one, entry("k3s status", a)), version(one, later(entry("k3s status", a+"\n"+status))), compare.Trace{}},
		"more through /status": {version("{}", entry("k3s status", status)), version(one, entry("k3s status", a+"\n"+status)), controller},
	} {
		if got := compare.New(compare.Options{}).Trace(compare.Input{Live: c.after}, c.before); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}
