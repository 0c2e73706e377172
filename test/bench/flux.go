package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/driftd/driftd/test/fluxstorage"
)

const (
	liveKustomizations      = 200
	kustomizationsPerSource = 10
	fluxRest                = 30 * time.Second
	// maxFluxGrowth is the most that ten times the Kustomizations may cost.
	maxFluxGrowth = 11
)

// fluxFleet is live Kustomizations of one ConfigMap each, with the storage of their sources.
type fluxFleet struct {
	*bench
	storage *fluxstorage.Server
	size    int
}

// flux measures --gitops with no path, through a start, a rest and one commit to every source.
func (b *bench) flux(ctx context.Context) error {
	err := errors.Join(b.namespace(ctx, "flux"),
		b.defineFlux(ctx, "source", "GitRepository", "gitrepositories"),
		b.defineFlux(ctx, "kustomize", "Kustomization", "kustomizations"))
	if err != nil {
		return err
	}
	heading("Flux Kustomizations from their artifacts",
		"Kustomizations", "sources", "requests to start", "at rest", "for a commit to each", "ready after s", "CPU ms in all", "ratio")
	var base time.Duration
	for _, size := range []int{liveKustomizations / 10, liveKustomizations} {
		f := &fluxFleet{bench: b, storage: fluxstorage.New(), size: size}
		spent, err := f.measure(ctx)
		f.storage.Close()
		if err != nil {
			return err
		}
		if base == 0 {
			base = spent
		}
		fmt.Printf(" %d | %.1fx |\n", spent.Milliseconds(), spent.Seconds()/base.Seconds())
		if spent > maxFluxGrowth*base {
			return fmt.Errorf("ten times the Kustomizations cost %.0f times the CPU", spent.Seconds()/base.Seconds())
		}
	}
	return nil
}

func (b *bench) defineFlux(ctx context.Context, group, kind, plural string) error {
	group += ".toolkit.fluxcd.io"
	err := b.apply(ctx, "/apis/apiextensions.k8s.io/v1/customresourcedefinitions/"+plural+"."+group, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[1]s.%[2]s}
spec:
  group: %[2]s
  scope: Namespaced
  names: {kind: %[3]s, plural: %[1]s}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`,
		plural, group, kind))
	for err == nil && b.api.Get().AbsPath("/apis", group, "v1", plural).Do(ctx).Error() != nil {
		pause(ctx, 100*time.Millisecond)
		err = ctx.Err()
	}
	return err
}

// measure prints most of a row, and returns the CPU time of the daemon and its workers.
func (f *fluxFleet) measure(ctx context.Context) (time.Duration, error) {
	if err := f.release(ctx, 1); err != nil {
		return 0, err
	}
	d, err := f.start(ctx, "--gitops", f.size, "--flux-storage="+f.storage.URL)
	if err != nil {
		return 0, err
	}
	start := f.storage.Requests.Swap(0)
	pause(ctx, fluxRest)
	rest := f.storage.Requests.Swap(0)
	err = f.release(ctx, 2)
	for k := 0; k < f.size && err == nil; k++ {
		_, err = d.drifted.await(ctx, fmt.Sprint("app-", k))
	}
	d.stop()
	commit, sources := f.storage.Requests.Load(), int64(f.size/kustomizationsPerSource)
	fmt.Printf("| %d | %d | %d | %d | %d | %.2f |", f.size, sources, start, rest, commit, d.startUp.Seconds())
	if err == nil && (start != sources || rest != 0 || commit != sources) {
		err = errors.New("want one request for each artifact, and none at rest")
	}
	return cpuOf(d.cmd), err
}

// release has Flux say that it applied the nth commit. Only the first is
// really applied, so that drift in the log tells when a later one has been built.
func (f *fluxFleet) release(ctx context.Context, n int) error {
	for first := 0; first < f.size; first += kustomizationsPerSource {
		source, files := fmt.Sprint("source-", first), map[string]string{}
		for k := first; k < first+kustomizationsPerSource; k++ {
			files[fmt.Sprintf("app-%d/settings.yaml", k)] = "---\n" + benchConfigMap(fmt.Sprint("app-", k), fmt.Sprint(n))
		}
		err := f.apply(ctx, "/apis/source.toolkit.fluxcd.io/v1/namespaces/flux/gitrepositories/"+source, fmt.Sprintf(
			"{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: %s}, status: %s}",
			source, f.storage.Publish(source, n, files)))
		if err != nil {
			return err
		}
		for file := range files {
			name, _, _ := strings.Cut(file, "/")
			if err := f.reconcile(ctx, name, source, n); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fluxFleet) reconcile(ctx context.Context, name, source string, n int) error {
	return errors.Join(
		f.apply(ctx, "/api/v1/namespaces/flux/configmaps/"+name, benchConfigMap(name, "1")),
		f.apply(ctx, "/apis/kustomize.toolkit.fluxcd.io/v1/namespaces/flux/kustomizations/"+name, fmt.Sprintf(`
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: %[1]s}
spec: {path: %[1]s, sourceRef: {kind: GitRepository, name: %[2]s}}
status: {lastAppliedRevision: %[3]q, inventory: {entries: [{id: flux_%[1]s__ConfigMap}]}}`, name, source, fluxstorage.Revision(n))))
}
