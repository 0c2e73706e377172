package repair_test

import (
	"strings"
	"testing"

	"github.com/driftd/driftd/test/cases"
)

// unmendable has the server's words for each case that no write can mend.
var unmendable = map[string]string{
	"more/deletion-held-by-finalizer": "the object is being deleted",
	"more/pod-under-limit-range":      "existing toleration can not be modified",
}

// withheld has driftd's words for each case that apply must leave.
var withheld = map[string]string{
	"unowned/undeclared-replicas-scaled-to-zero": "declares no replica count",
}

func TestApplyMendsEveryCaseWithDrift(t *testing.T) {
	t.Parallel()
	for _, c := range cases.All(t) {
		if len(c.Want) == 0 {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			e := parallel(t)
			c.Play(e)
			if why, ok := unmendable[c.Name]; ok {
				apply(e).Exits(2).Says(why)
				return
			}
			if why, ok := withheld[c.Name]; ok {
				p := apply(e)
				p.Wait()
				p.Says(why)
				return
			}
			if first := apply(e).Exits(0).Stdout(); !strings.Contains(first, " updated") && !strings.Contains(first, " created") {
				t.Fatalf("the first apply found nothing to do: %s", first)
			}
			clean(e)
			p, via := through(t, e)
			apply(e, via...).Exits(0)
			equal(t, "writes by the second apply", 0, len(writes(p)))
		})
	}
}
