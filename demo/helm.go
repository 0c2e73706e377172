package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/test/helmrecord"
)

//go:embed cache.yaml
var cacheManifest string

// installRelease writes what `helm install` would, so that the demo needs no helm.
func installRelease(ctx context.Context, s *stage) error {
	announce(ctx, "Add a cache as a Helm release. driftd needs no files for it: it reads Helm's record.\n"+
		"# (The demo writes the object and the record as this command would.)", "helm", "install", "cache", "./cache")
	file := filepath.Join(s.group.Dir, "cache.yaml")
	if err := os.WriteFile(file, []byte(cacheManifest), 0o600); err != nil {
		return err
	}
	record := helmrecord.Release{
		Name: "cache", Namespace: namespace, Version: 1,
		Manifest: cacheManifest, Info: helmrecord.Info{Status: "deployed"},
		Chart: helmrecord.Chart{Metadata: helmrecord.ChartMetadata{Name: "cache", Version: "1.0.0"}},
	}
	err := errors.Join(
		s.kubectl(ctx, "apply", "--server-side", "--field-manager=helm", "-f", file),
		s.kubectl(ctx, "annotate", "--field-manager=helm", "-f", file,
			"meta.helm.sh/release-name=cache", "meta.helm.sh/release-namespace="+namespace),
	)
	if err == nil {
		_, err = s.client.CoreV1().Secrets(namespace).Create(ctx,
			record.Secret(), metav1.CreateOptions{FieldManager: "helm"})
	}
	if err != nil {
		return err
	}
	o, err := awaitVerdict(ctx, s, "Deployment", "cache",
		func(o *report.Object) bool { return o.State == report.InSync })
	if err == nil {
		fmt.Printf("\n    %s of %s is in sync.\n", o.ID(), o.Application)
	}
	return err
}
