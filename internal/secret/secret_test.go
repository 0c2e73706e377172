package secret

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFind(t *testing.T) {
	const json = `{"base64":"YTpodW50ZXIy","keys":{"a":"hunter2","x-hunter2":"b"},"list":["a",{"url":"//hunter2/"}],"number":80123,"plain":"hunter"}`
	want := [][]string{{"base64"}, {"keys"}, {"list", "1", "url"}, {"number"}}
	if diff := cmp.Diff(want, Find([]byte(json), []string{"", "hunter2", "0123"})); diff != "" {
		t.Errorf("fields (-want +got):\n%s", diff)
	}
}

func TestRedactHidesTheLongestSecretWhole(t *testing.T) {
	if got, want := Redact("a abc abcdef", []string{"abc", "", "abcdef"}), "a (hidden) (hidden)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestURL(t *testing.T) {
	for address, want := range map[string]string{
		"https://user:hunter2@host/a?token=hunter2": "https://host/a",
		"https://hunter2@host":                      "https://host",
		"https://user:hunter/2?@host/a":             "https://host/a",
		"oci://host/a@sha256:0":                     "oci://host/a@sha256:0",
		"user:hunter2@host:6443":                    "host:6443",
		"https://user:hunter2@host:port":            "https://host:port",
		"https://me:p@ss/word@host:6443":            "https://host:6443",
		"oci://me:hunter2@host/a@sha256:0":          "oci://host/a@sha256:0",
		"git@host:a":                                "git@host:a",
	} {
		if got := URL(address); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
}
