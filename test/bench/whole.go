package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/driftd/driftd/test/argocd"
	"github.com/driftd/driftd/test/fluxstorage"
)

const (
	wholeClusterTarget = 160 // MiB
	rememberTarget     = 40  // MiB
	// settleTime is long enough for idle workers to exit, and for the runtime to give memory back.
	settleTime = 45 * time.Second
)

// wholeCluster measures the daemon as the chart runs it, on the small fleet in four equal
// parts: Helm's, Flux's, Argo CD's, and one that only the scan covers.
func (b *bench) wholeCluster(ctx context.Context) error {
	storage, server, token := fluxstorage.New(), argocd.Start(), filepath.Join(b.dir, "argocd-token")
	defer storage.Close()
	defer server.Stop()
	quarter := app(b.small / objectsPerApp / 4)
	for i, manager := range []string{"helm", "kustomize-controller", "argocd-controller", "Terraform"} {
		b.manager = manager
		if _, err := b.fleet(ctx, (i+1)*int(quarter)*objectsPerApp); err != nil {
			return err
		}
	}
	for i := range int(quarter) / appsPerRelease {
		if err := b.record(ctx, i, false); err != nil {
			return err
		}
	}
	if err := errors.Join(b.declareInFlux(ctx, storage, quarter, 2*quarter), writeFile(token, argocd.Token)); err != nil {
		return err
	}
	for a := 2 * quarter; a < 3*quarter; a++ {
		server.Render(a.name(), "1", strings.Split(a.text(), "---\n")...)
		server.Put(a.name(), argocd.Spec(a.namespace()), argocd.Synced(0, "1"))
	}

	d, err := b.start(ctx, "--helm-releases", 3*int(quarter)*objectsPerApp, "--scan", "--data-dir="+filepath.Join(b.dir, "history"),
		"--gitops", "--flux-storage="+storage.URL, "--argocd-server="+server.URL, "--argocd-token-file="+token, "--argocd-destination=prod")
	if err != nil {
		return err
	}
	defer d.stop()
	pause(ctx, settleTime)
	heading(fmt.Sprintf("The whole cluster: %d objects of four deployers, with history", b.small),
		"ready after s", "peak RSS MiB", "RSS at rest", "of which anonymous", "target")
	fmt.Printf("| %.1f | %.0f | %.0f | %.0f | %d |\n", d.startUp.Seconds(), peakMiB(d.pid()),
		statusMiB(d.pid(), "VmRSS"), statusMiB(d.pid(), "RssAnon"), wholeClusterTarget)
	return nil
}

// declareInFlux puts these apps into sources, each with a Kustomization that has applied it.
func (b *bench) declareInFlux(ctx context.Context, storage *fluxstorage.Server, first, end app) error {
	err := errors.Join(b.namespace(ctx, "flux"),
		b.defineFlux(ctx, "source", "GitRepository", "gitrepositories"),
		b.defineFlux(ctx, "kustomize", "Kustomization", "kustomizations"))
	for ; first < end && err == nil; first += appsPerSource {
		files := map[string]string{}
		for a := first; a < min(end, first+appsPerSource); a++ {
			files[a.file()] = a.text()
		}
		name := first.name()
		err = errors.Join(
			b.apply(ctx, "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux/gitrepositories/"+name, fmt.Sprintf(
				"{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s}, status: %s}",
				name, storage.Publish(name, 1, files))),
			b.apply(ctx, "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux/kustomizations/"+name, fmt.Sprintf(
				`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %[1]s},
				spec: {sourceRef: {kind: GitRepository, name: %[1]s}}, status: {lastAppliedRevision: %[2]q}}`,
				name, fluxstorage.Revision(1))))
	}
	return err
}

// remember measures what the scan adds to a daemon by keeping the small fleet, which no source declares.
func (b *bench) remember(ctx context.Context) error {
	b.manager = "Terraform"
	manifests, err := b.configMaps(ctx, "scan", 1)
	if err != nil {
		return err
	}
	var peaks []float64
	for _, objects := range []int{0, b.small} {
		if _, err := b.fleet(ctx, objects); err != nil {
			return err
		}
		d, err := b.start(ctx, manifests, 1, "--scan")
		if err != nil {
			return err
		}
		awaitIdle(ctx, d)
		peaks = append(peaks, peakMiB(d.pid()))
		d.stop()
	}
	heading(fmt.Sprintf("The scan's memory of %d deployed objects", b.small), "peak RSS MiB without them", "with them", "added", "target")
	fmt.Printf("| %.0f | %.0f | %.0f | %d |\n", peaks[0], peaks[1], peaks[1]-peaks[0], rememberTarget)
	return nil
}
