package kustomize

import "testing"

func TestRemoteReferences(t *testing.T) {
	for reference, want := range map[string]bool{
		"git@example.com:org/repo": true, "GitHub.com/org/repo": true, "ssh://example.com/org/repo": true, "file:///repo": true,
		"../base": false, "user@2x.yaml": false, "http-route.yaml": false, "github.com.yaml": false,
	} {
		if remote.MatchString(reference) != want {
			t.Errorf("%s: remote is not %v", reference, want)
		}
	}
}
