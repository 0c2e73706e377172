package rules

import (
	"encoding/base64"
	"strings"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/compare"
)

func TestWhatStandsInForASecretsValue(t *testing.T) {
	const generated = "Xq7vT2mKp9wL4zRb"
	for _, c := range []struct {
		declared []string
		live     string
		want     bool
	}{
		{[]string{"", " \n", "CHANGEME", "change-me-please", "<password>", "${DB_PASSWORD}", "{{ .Values.x }}", "xxxx", "***",
			"TODO", "your-token-here", "set by operator", `{"auths":{}}`, "(hidden)"}, "hunter2", true},
		{[]string{"admin", "password", "Password123", "not-a-real-key", "123456"}, generated, true},
		{[]string{"admin"}, "9f86d081884c7d659a2f", true},
		{[]string{"hunter3", "0", "store", "asset-metadata", "p4$$w0rd", "пароль", strings.Repeat("# change me\n", 20)}, "hunter2", false},
		{[]string{"bN4kR8sYw2Lq6TzA", "aBcDeFgHiJkLmN", `{"a":{"b":1}}`}, generated, false},
		{[]string{"TODO"}, "CHANGEME", false},
	} {
		for _, declared := range c.declared {
			if standsInFor(declared, c.live) != c.want {
				t.Errorf("%q over %q: want %t", declared, c.live, c.want)
			}
		}
	}
}

func TestWhichVariablesAndSecretValuesAreWritten(t *testing.T) {
	for _, c := range []struct {
		name, kind, declared, live string
		class                      compare.Class
		byApply, byRepair          bool
	}{
		{"one word over a value", "ConfigMap", "web:${TAG}", "other:7", compare.Person, false, false},
		{"text that was filled in", "ConfigMap", "host = ${HOST} # main", "host = db # main", compare.Deployer, false, false},
		{"a script that gains a variable", "ConfigMap", "cd ${HOME} && run", "run once", compare.Deployer, true, false},
		{"a variable that is live too", "ConfigMap", "${A}/b", "${A}/c", compare.Person, true, true},
		{"a new value that replaces none", "ConfigMap", "${A}", "", compare.Nobody, true, false},
		{"a deployer's password", "Secret", "second", "first", compare.Deployer, true, true},
		{"a person's password", "Secret", "admin", "only-copy", compare.Person, false, true},
	} {
		body := func(value string) string {
			if value == "" {
				return "{}"
			}
			if c.kind == "Secret" {
				value = base64.StdEncoding.EncodeToString([]byte(value))
			}
			return "data: {k: '" + value + "'}"
		}
		finding := compare.Finding{Path: fieldpath.MakePathOrDie("data", "k"), Change: compare.Modified, Class: c.class}
		if c.live == "" {
			finding.Change = compare.Removed
		}
		writes := func(purpose Purpose, overwrite bool) bool {
			s := subject(t, c.kind, body(c.declared), body(c.live))
			s.Result.Findings, s.Overwrite = []compare.Finding{finding}, overwrite
			left, err := s.Withheld(purpose)
			return err == nil && len(left) == 0
		}
		if apply, repair := writes(ForApply, false), writes(ForRepair, false); apply != c.byApply || repair != c.byRepair {
			t.Errorf("%s: written by apply %t, and by a repair %t", c.name, apply, repair)
		}
		if !writes(ForApply, true) {
			t.Errorf("%s: left although it is to be overwritten", c.name)
		}
	}
}
