package scan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/driftd/driftd/pkg/informer"
)

func TestADeletionIsTold(t *testing.T) {
	for manager, want := range map[string]string{
		"Terraform/Apply":         "deleted unclear ; deleted unclear ada",
		"kubectl-create":          "deleted edit ada",
		"kube-controller-manager": "",
	} {
		f := newWholeFixture(t, "ConfigMap")
		f.arrive(`"data":{"a":"1","b":"2"}`, managed(manager, 0, whole))
		f.changes, f.revise = nil, func(Writer) {}
		f.Keep(liveWith(t, "", managed(manager, 0, whole)), informer.Deleted)
		f.revise(by("ada"))
		var told []string
		for _, c := range f.changes {
			if w := c.Write; w != nil {
				told = append(told, fmt.Sprint(w.Action, " ", w.Object.Cause, " ", w.Object.User))
			}
		}
		if got := strings.Join(told, "; "); got != want {
			t.Errorf("an object of %s: told %q, want %q", manager, got, want)
		}
	}
}
