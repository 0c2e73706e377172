package compare_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

const (
	cipher     = "'ENC[AES256_GCM,data:eA==,type:str]'"
	sopsRecord = "\nsops: {mac: x}"
	rendered   = "metadata: {annotations: {driftd.io/masked: 'true'}}\n"
)

func TestAValueThatIsNotKnownIsJudgedByItsOwner(t *testing.T) {
	const owned = `f:data: {"f:a": {}}`
	live := "data: {a: " + encoded("hush") + "}"
	for form, desired := range map[string]string{
		"masked by Argo CD": secret + "data: {a: ++++++++}",
		"encrypted":         secret + "stringData: {a: " + cipher + "}" + sopsRecord,
		"generated":         secret + "data: {a: " + encoded("A="+cipher) + "}",
		"rendered":          secret + "data: {a: (hidden)}",
	} {
		for owners, want := range map[string][]string{
			"kustomize-controller Apply":               nil,
			"some-operator":                            nil,
			"kubectl-edit":                             {"modified .data.a kubectl-edit"},
			"kubectl-edit, kustomize-controller Apply": nil,
		} {
			t.Run(form+"/"+owners, func(t *testing.T) {
				var entries []object.Manager
				for who := range strings.SplitSeq(owners, ", ") {
					entries = append(entries, entry(who, owned))
				}
				in := pair(desired, live, entries...)
				if strings.Contains(desired, "++") {
					in.Opaque = [][]string{{"data"}}
				}
				result := judge(t, compare.Options{}, in, want...)
				if result.NoWrite == "" || result.NoApply == "" || strings.Contains(shown(result, nil), encoded("hush")) {
					t.Errorf("got %+v", result)
				}
			})
		}
	}
}

func TestTheRestOfAnEncryptedObjectIsComparedAndRepairable(t *testing.T) {
	const pod = "spec: {template: {spec: {containers: [{name: a, image: %s, args: [x, %s], env: [{name: %s, value: %[2]s}]}]}}}"
	const container = `modified .spec.template.spec.containers[name="a"]`
	for _, name := range []string{"A", cipher} {
		in := pair(deployment+fmt.Sprintf(pod, "web", cipher, name)+sopsRecord, fmt.Sprintf(pod, "other", "hush", "A"))
		if result := judge(t, compare.Options{}, in, container+".image"); result.NoWrite != "" || result.NoApply == "" {
			t.Errorf("got %+v", result)
		}
		want := must(compare.Declared(pair(deployment+fmt.Sprintf(pod, "web", "hush", "A"), "{}")))
		if got := must(compare.Declared(in)); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Errorf("a repair would write\n%v, want\n%v", got, want)
		}
	}

	in := pair(deployment+fmt.Sprintf(pod, "web", cipher, "A")+sopsRecord, strings.Replace(fmt.Sprintf(pod, "web", "hush", "A"), "[x", "[z", 1))
	if result := judge(t, compare.Options{}, in, container+".args"); result.NoWrite == "" || strings.Contains(shown(result, nil), "hush") {
		t.Errorf("with an edit beside ciphertext, got %+v", result)
	}
}

func TestAMaskStandsInOnlyInWhatDriftdRendered(t *testing.T) {
	const desired = `data: {a: "pass=(hidden) n=1"}`
	judge(t, compare.Options{}, pair(configMap+rendered+desired, `data: {a: "pass=x n=1"}`))
	if result := judge(t, compare.Options{}, pair(configMap+rendered+desired, `data: {a: "pass=x n=2"}`), "modified .data.a"); result.NoWrite == "" {
		t.Error("the mask may be written")
	}
	if result := judge(t, compare.Options{}, pair(configMap+"data: {a: (hidden)}", "data: {a: x}"), "modified .data.a"); result.NoWrite != "" || result.Findings[0].Masked {
		t.Errorf("a user's own text is taken for a mask: %+v", result)
	}
}
