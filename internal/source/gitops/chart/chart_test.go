package chart

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"
	"time"
)

func request(template string, limits Limits) Request {
	return Request{Release: "web", Limits: limits, Files: map[string][]byte{
		"Chart.yaml":       []byte("{apiVersion: v2, name: web, version: 1.0.0}"),
		"templates/a.yaml": []byte(template),
	}}
}

const endless = `{{ range 1000000000 }}{{ range 1000000000 }}{{ end }}{{ end }}`

func TestARunawayTemplateIsEnded(t *testing.T) {
	memory := Limits{CPU: time.Minute, Memory: 64 << 20}
	for name, c := range map[string]struct {
		template string
		limits   Limits
		want     string
	}{
		"loop":           {endless, Limits{CPU: time.Second, Memory: 1 << 30}, "did not finish within 1s"},
		"doubling":       {`{{ $s := "x" }}{{ range 32 }}{{ $s = print $s $s }}{{ end }}`, memory, "more than 64 MiB"},
		"one allocation": {`{{ repeat 2000000000 "x" | len }}`, memory, "more than 64 MiB"},
		"recursion":      {`{{ define "a" }}{{ include "a" . }}{{ end }}{{ include "a" . }}`, Limits{CPU: time.Minute, Memory: 1 << 30}, "nested reference"},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := Render(t.Context(), request(c.template, c.limits)); err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
			wantNoChild(t)
		})
	}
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
		r := request(c.template, Limits{})
		r.Files["values.yaml"] = []byte(c.values)
		if _, err := Render(t.Context(), r); err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s with %s: got %v, want %q", c.template, c.values, err, c.want)
		}
	}
}

func TestCancellingEndsTheRender(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := Render(ctx, request(endless, Limits{CPU: time.Hour, Memory: 1 << 30})); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
	wantNoChild(t)
}

func wantNoChild(t *testing.T) {
	t.Helper()
	if pid, err := syscall.Wait4(-1, nil, syscall.WNOHANG, nil); !errors.Is(err, syscall.ECHILD) {
		t.Errorf("a child is left: %d, %v", pid, err)
	}
}
