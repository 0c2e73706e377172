package secrets_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// marker is part of every value. It is valid base64, and valid in a name or a label.
const marker = "hushhush"

// spellings returns the marker as it is, and what it becomes in base64 at each offset.
func spellings() []string {
	all := []string{marker}
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("x", offset) + marker))
		all = append(all, encoded[(offset*4+2)/3:(offset+len(marker))*4/3])
	}
	return all
}

// search fails the test if an output holds the marker, or lacks one of the texts that show it to be the intended output.
func search(t *testing.T, what, output string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(output, text) {
			t.Errorf("%s does not say %q:\n%.1500s", what, text, output)
		}
	}
	leaks := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return !slices.ContainsFunc(spellings(), func(s string) bool { return strings.Contains(line, s) })
	})
	if len(leaks) > 0 {
		t.Errorf("%s shows a value in %d lines:\n%.2000s", what, len(leaks), strings.Join(leaks, "\n"))
	}
}

// secret returns a valid manifest. Its values differ with version, and its sections come in a random order.
func secret(random *rand.Rand, name, version string) string {
	sections := []string{
		"apiVersion: v1",
		"kind: Secret",
		"type: Opaque",
		"metadata:\n  name: " + name + []string{"", "\n  labels:\n    team: shop", "\n  annotations:\n    note: ours"}[random.IntN(3)],
		fmt.Sprintf("stringData:\n  password: %[1]s%[2]s\n  config: |\n    user: %[1]s\n    %[1]s=1: %[2]s\n    %[1]s\n  phrase: %[1]s %[2]s", marker, version),
		fmt.Sprintf("data:\n  token: %s\n  plain: %s", base64.StdEncoding.EncodeToString([]byte(marker+version)), marker),
	}
	random.Shuffle(len(sections), func(i, j int) { sections[i], sections[j] = sections[j], sections[i] })
	return strings.Join(sections, "\n") + "\n"
}

func replace(old, with string) func(string) string {
	return func(line string) string { return strings.Replace(line, old, with, 1) }
}

// slips are mistakes in one line.
var slips = []func(line string) string{
	func(line string) string { return "  " + line },
	func(line string) string { return "    " + line },
	func(line string) string { return strings.TrimPrefix(line, "  ") },
	func(line string) string { return strings.TrimLeft(line, " ") },
	func(string) string { return "" },
	replace(": ", ":"), replace(":", ""), replace(": ", "="), replace("a", "A"), replace("  ", "  - "), replace("  ", "\t"),
	replace(": ", ": *"), replace(": ", ": &"), replace(": ", ": !"), replace(": ", ": !!int "), replace(": ", `: "`), replace(": ", ": {"),
}

// damage makes one or two slips, each in one line or in a run of them.
func damage(random *rand.Rand, manifest string) string {
	lines := strings.Split(manifest, "\n")
	for range 1 + random.IntN(2) {
		slip, from := slips[random.IntN(len(slips))], random.IntN(len(lines))
		for i := from; i < min(len(lines), from+1+random.IntN(2)*random.IntN(8)); i++ {
			lines[i] = slip(lines[i])
		}
	}
	return strings.Join(lines, "\n")
}

// mistakes are those that chance seldom makes. NAME and VALUE are filled in.
var mistakes = []string{
	"{apiVersion: v1, kind: secret, metadata: {name: NAME}, data: {a: VALUE}}",
	"{apiVersion: v1, kind: Secrets, metadata: {name: NAME}, data: {a: VALUE}}",
	"{apiVersion: v1, kind: Secert, metadata: {name: NAME}, stringData: {a: VALUE}}",
	"{apiVersion: core/v1, kind: Secret, metadata: {name: NAME}, data: {a: VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, stringData: {a: VALUE}}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, labels: {stringData: null, password: VALUE}}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, labels: {data: {password: VALUE}}}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {password:VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: [VALUE]}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {a: {VALUE: VALUE}}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, data: {a: VALUE!}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, type: Opaque password VALUE}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, immutable: true password VALUE}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, password=VALUE: x}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, type: kubernetes.io/dockerconfigjson, stringData: {.dockerconfigjson: VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME password VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, namespace: shop password VALUE}}",
	"{apiVersion: v1, kind: Secret password VALUE, metadata: {name: NAME}}",
	"{apiVersion: v1 password VALUE, kind: Secret, metadata: {name: NAME}}",
	"{apiVersion: v1, kind: Secrets, metadata: {name: NAME password VALUE}, data: {a: b}}",
	"{apiVersion: core.k8s.io/v1, kind: Secret, metadata: {name: NAME}, data: {a: VALUE}}",
	"{apiVersion: v1, kind: ConfigMap, metadata: {name: NAME}, stringData: {a: VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME}, stringData: {password, VALUE}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, finalizers: [a.io/b password=VALUE]}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, ownerReferences: [{uid: u password VALUE}]}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: NAME, annotations: {argocd.argoproj.io/hook: PreSync password VALUE}}}",
	`{apiVersion: v1, kind: Secret, metadata: {name: NAME, annotations: {driftd.io/ignore-managers: "helm\npassword: VALUE"}}}`,
	"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: VALUE}, kind: ConfigMap, metadata: {name: NAME}}",
	"{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: VALUE}, kind: ServiceAccount, metadata: {name: NAME}}",
	"{apiVersion: example.com/v1, kind: Template, metadata: {name: NAME}, objects: [{kind: Secret, stringData: {a: VALUE}}]}",
	`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "NAME"}, "stringData": {"a": "VALUE" "b": VALUE}}`,
}

// kustomizations each make a Secret, or fail to.
var kustomizations = []string{
	"secretGenerator: [{name: generated, literals: [password=VALUE]}]",
	"secretGenerator: [{name: generated, literals: [VALUE]}]",
	"secretGenerator: [{name: generated, literals: [password: VALUE]}]",
	"secretGenerator: [{name: generated, literals: [a=VALUE, a=VALUE]}]",
	"secretGenerator: [{name: generated, literals: ['password: VALUE==']}]",
	"secretGenerator: [{name: generated, literals: [a=VALUE]}]\npatches: [{patch: '{kind: Secret, metadata: {name: other}, stringData: {a: VALUE}}'}]",
}
