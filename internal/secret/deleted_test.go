package secret

import (
	"fmt"
	"testing"

	"github.com/driftd/driftd/pkg/object"
)

func TestOnlyTheLatestDeletedSecretsAreKept(t *testing.T) {
	var known Known
	id := func(i int) object.ID { return object.ID{Kind: "Secret", Name: fmt.Sprint(i)} }
	password := func(i int) string { return fmt.Sprintf("Xq7vT2mK%04dp9wL", i) }
	add := func(i int) { known.Add(id(i), map[string]string{"password": password(i)}) }
	for i := range maxDeleted + 2 {
		add(i)
		known.Deleted(id(i))
		add(0) // this one is made again, and stays
	}
	for i, hidden := range []bool{true, false, true} {
		if got := known.Text(password(i)); (got == Hidden) != hidden {
			t.Errorf("the password of Secret %d shows as %q", i, got)
		}
	}
}
