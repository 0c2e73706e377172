package chart

import (
	"strings"
	"testing"
)

func request(template string) Request {
	return Request{Release: "web", Files: map[string][]byte{
		"Chart.yaml":       []byte("{apiVersion: v2, name: web, version: 1.0.0}"),
		"templates/a.yaml": []byte(template),
	}}
}

func TestErrorsQuoteNoValue(t *testing.T) {
	const values = "password: hunter2"
	for _, c := range []struct{ template, values, want string }{
		{`{{ range .Values.password }}{{ end }}`, values, "templates/a.yaml:1:16: at <.Values.password>: range can't iterate"},
		{`{{ tpl (printf "{{%s}}" .Values.password) . }}`, values, "error calling tpl"},
		{`{{ fail (print "too short: " .Values.password) }}`, values, "templates/a.yaml:1:3"},
		{`{{ required "set a host" .Values.host }}`, values, "set a host"},
		{`{{ .Values.db.host }}`, values, "at <.Values.db.host>: nil pointer"},
		{"", "password: *hunter2", "cannot load values.yaml"},
		{"", "password: {{hunter2}}", "invalid map key"},
	} {
		r := request(c.template)
		r.Files["values.yaml"] = []byte(c.values)
		if _, err := Render(t.Context(), r); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.template, c.values, err, c.want)
		}
	}
}

func TestARunawayTemplateIsEnded(t *testing.T) {
	for template, want := range map[string]string{
		`{{ $s := "x" }}{{ range 32 }}{{ $s = print $s $s }}{{ end }}`:    "more than 512 MiB",
		`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`: "nested reference",
	} {
		if _, err := Render(t.Context(), request(template)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", template, err, want)
		}
	}
}
