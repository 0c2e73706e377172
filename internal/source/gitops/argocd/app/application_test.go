package app

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"
)

func parse(t *testing.T, metadata, spec, status string) *Application {
	t.Helper()
	const format = `{metadata: {name: shop, namespace: argocd, %s}, spec: {source: {repoURL: git}, %s}, status: {%s}}`
	a := &Application{}
	if err := yaml.Unmarshal(fmt.Appendf(nil, format, metadata, spec, status), a); err != nil {
		t.Fatal(err)
	}
	return a
}

// expect requires got to be empty if want is, and otherwise to contain it.
func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

const (
	deployedOne = "history: [{revision: one}], "
	selfHeal    = "syncPolicy: {automated: {selfHeal: true}}"
)

func TestReadOnlyAndBehind(t *testing.T) {
	switchedBy := func(manager, self string) string {
		return `managedFields: [{manager: ` + manager + `, operation: Update, fieldsV1: {"f:spec": {` + self + `"f:syncPolicy": {"f:automated": {"f:enabled": {}}}}}}]`
	}
	const disabled = "syncPolicy: {automated: {selfHeal: true, enabled: false}}"
	for name, c := range map[string]struct {
		metadata, spec, status string
		meantToHeal            bool
		readOnly, behind       string
	}{
		"in sync":                 {status: "sync: {status: Synced, revision: two}"},
		"edited by hand":          {status: "sync: {status: OutOfSync, revision: one}"},
		"a commit is waiting":     {status: "sync: {status: OutOfSync, revision: two}", behind: "two is waiting"},
		"a parameter is waiting":  {status: "sync: {status: OutOfSync, revision: one, comparedTo: {source: {repoURL: git, path: a}}}", behind: "waiting"},
		"skip-reconcile":          {metadata: `annotations: {argocd.argoproj.io/skip-reconcile: "T"}`, readOnly: "suspended"},
		"skip-reconcile, invalid": {metadata: `annotations: {argocd.argoproj.io/skip-reconcile: "yes"}`},
		"being deleted":           {metadata: `deletionTimestamp: "2026-01-05T09:30:00Z"`, readOnly: "being deleted"},
		"a running sync":          {status: "operationState: {phase: Running}", readOnly: "being synced"},
		"a failed sync":           {status: "operationState: {phase: Failed, message: denied}", readOnly: "failed", behind: "denied"},
		"a failed dry run":        {status: "operationState: {phase: Failed, operation: {sync: {dryRun: true}}}"},
		"a commit does not build": {status: "conditions: [{type: ComparisonError, message: bad}]", readOnly: "cannot read", behind: "bad"},
		"self-heal is on":         {spec: selfHeal, meantToHeal: true},
		"self-heal was removed":   {meantToHeal: true, readOnly: "switched off"},
		"disabled by hand":        {metadata: switchedBy("argocd-server", ""), spec: disabled, readOnly: "switched off"},
		"disabled in a console":   {metadata: switchedBy("our-console", ""), spec: disabled, readOnly: "switched off"},
		"made so by hand":         {metadata: switchedBy("argocd-server", `".": {}, `), spec: disabled},
		"disabled in git":         {metadata: switchedBy("argocd-controller", ""), spec: disabled},
		"no longer automated":     {status: "operationState: {phase: Succeeded, operation: {initiatedBy: {automated: true}}}", readOnly: "switched off"},
		"automated, never healing": {
			spec: "syncPolicy: {automated: {}}", status: "operationState: {phase: Succeeded, operation: {initiatedBy: {automated: true}}}",
		},
	} {
		a := parse(t, c.metadata, c.spec, deployedOne+c.status)
		expect(t, name+": read only", a.ReadOnly(c.meantToHeal), c.readOnly)
		expect(t, name+": behind", a.Behind(), c.behind)
	}
}

func TestSelfHealDeploysItsRevision(t *testing.T) {
	a := parse(t, "", selfHeal, deployedOne+`operationState: {phase: Succeeded,
  operation: {initiatedBy: {automated: true}, sync: {revision: two, resources: [{kind: Service}]}}}`)
	if a.Deployed().String() != "two" || !a.Upcoming().IsZero() || a.HealedBy() == "" {
		t.Errorf("deployed %v, upcoming %v, healed by %q", a.Deployed(), a.Upcoming(), a.HealedBy())
	}
}

func TestSourcesThatMeanTheSame(t *testing.T) {
	const base = `{repoURL: git, helm: {parameters: [{name: a}], valuesObject: {debug: false}}}`
	for other, want := range map[string]bool{
		`{repoURL: git, targetRevision: v2, directory: {}, helm: {parameters: [{name: a, forceString: false}], valuesObject: {debug: false}}}`: true,
		`{repoURL: git, helm: {parameters: [{name: a}], valuesObject: {}}}`:                                                                    false,
		`{repoURL: git, plugin: {}, helm: {parameters: [{name: a}], valuesObject: {debug: false}}}`:                                            false,
	} {
		a := parse(t, "", "sources: ["+other+"]", "history: [{revisions: [one], sources: ["+base+"]}]")
		if got := a.Deployed().HasSources(a.Spec.AllSources()); got != want {
			t.Errorf("%s: got %v", other, got)
		}
	}
}

func TestWindows(t *testing.T) {
	a := parse(t, "", "destination: {server: 'https://prod.example/api', namespace: web}", "")
	now := time.Date(2026, 1, 5, 22, 30, 0, 0, time.UTC)
	const night = `schedule: "0 22 * * *", duration: 1h, `
	for windows, want := range map[string]string{
		`{kind: deny, ` + night + `applications: ["sh?p"]}`:                                         "denies",
		`{kind: deny, ` + night + `applications: [other]}`:                                          "",
		`{kind: deny, ` + night + `applications: [other], clusters: ["https://{prod,dev}*"]}`:       "denies",
		`{kind: deny, ` + night + `applications: [other], namespaces: [web], andOperator: true}`:    "",
		`{kind: deny, ` + night + `namespaces: ["*"], timeZone: Asia/Tokyo}`:                        "",
		`{kind: allow, ` + night + `namespaces: ["*"], timeZone: Asia/Tokyo}`:                       "no sync window allows",
		`{kind: allow, ` + night + `namespaces: ["*"]}`:                                             "",
		`{kind: allow, ` + night + `namespaces: [web]}, {kind: deny, ` + night + `clusters: ["*"]}`: "denies",
		`{kind: deny, schedule: TZ=UTC, duration: 1h, namespaces: ["*"]}`:                           "want five fields",
	} {
		var all []Window
		if err := yaml.Unmarshal([]byte("["+windows+"]"), &all); err != nil {
			t.Fatal(err)
		}
		found, err := a.WindowsAt(all, now)
		got := found.Hold(a)
		if err != nil {
			got = err.Error()
		}
		expect(t, windows, got, want)
	}
}

func TestBriefDropsWhatMayHoldACredential(t *testing.T) {
	for message, want := range map[string]string{
		"`helm template . --set a=hunter2` failed:\n  no chart":     "`helm template` failed: no chart",
		`error when applying patch: {"data":{"a":"hunter2"}} to db`: "error when applying patch: ...",
		`invalid: map[string]interface {}{"a":"hunter2"}`:           "invalid: ...",
		"fetch https://ada:hunter2@git.example/fleet: refused":      "fetch https://git.example/fleet: refused",
		"fetch https://ada:hun/t'er2@git.example/fleet: refused":    "fetch https://git.example/fleet: refused",
		`Get "https://charts.example/index.yaml?sig=hunter2": EOF`:  `Get "https://charts.example/index.yaml": EOF`,
	} {
		if got := Brief(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
