package selection

import (
	"testing"

	"github.com/driftd/driftd/internal/report"
)

func TestANameInTwoNamespacesIsAmbiguous(t *testing.T) {
	objects := []*report.Object{{Kind: "Service", Namespace: "prod", Name: "web"}, {Kind: "Service", Namespace: "test", Name: "web"}}
	for pattern, want := range map[string]bool{"service/web": true, "*/service/web": false, "prod/service/web": false, "service/*": false} {
		s, err := Parse([]string{pattern}, "")
		if err != nil {
			t.Fatal(err)
		}
		if err := s.Ambiguous(objects); (err != nil) != want {
			t.Errorf("%s: got %v, want an error: %t", pattern, err, want)
		}
	}
}
