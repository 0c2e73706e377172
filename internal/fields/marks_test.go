package fields

import (
	"strings"
	"testing"
	"unique"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/pkg/object"
)

func TestStoredFormatsOpen(t *testing.T) {
	read := func(manager, text string) Managed {
		managed, err := ParseManaged(&object.Live{Managers: []object.Manager{{Name: manager, Fields: unique.Make(text)}}})
		if err != nil {
			t.Fatal(err)
		}
		return managed
	}
	colour := fieldpath.MakePathOrDie("data", "colour")
	if !read("driftd-repair", `{"f:driftd-restoring":{"f:.data.colour":{}}}`).RepairBegun(colour, false) {
		t.Error("a repair's mark does not open")
	}
	const stored = `{"f:driftd-protected":{"f:v1":{"f:release":{"f:data":{"f:colour":{}}}}}}`
	p, readable := read("driftd-protect", stored).Protection()
	if text, _ := p.Encode().ToJSON(); !readable || p.Reason(colour) != "release" || string(text) != stored {
		t.Errorf("a protection is stored again as %s", text)
	}
	if _, readable := read("driftd-protect", strings.Replace(stored, "v1", "v2", 1)).Protection(); readable {
		t.Error("a later format is taken for this one")
	}
}
