package repair_test

import "testing"

func TestAClientSideApplyRemovesAFieldFromWhatUndoCreated(t *testing.T) {
	e := parallel(t)
	release := func(data string) {
		e.Declare("app.yaml", configMapWith("settings", data))
		e.Kubectl("apply", "--filename", "manifests")
	}
	release("colour: blue, shape: round")
	e.Delete("ConfigMap/settings")
	undo(e, "manifests", "cm/settings").Exits(0)
	release("colour: blue")
	equal[any](t, "the data", map[string]any{"colour": "blue"}, field(e, "ConfigMap/settings", "data"))
}
