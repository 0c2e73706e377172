package undo

import "testing"

func TestNames(t *testing.T) {
	const path = `.spec.containers[name="web"].image`
	for field, want := range map[string]bool{
		path: true, ".spec": true, "spec.containers": true, ".spec.containers[name=web]": true,
		".spec.container": false, path + ".tag": false, "": false, ".": false,
	} {
		if got := names(field, path); got != want {
			t.Errorf("--field %q: got %t, want %t", field, got, want)
		}
	}
}
