package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/test/helmrecord"
)

const (
	fewReleases    = 100
	appsPerRelease = 2 // ten objects
	// oldRevisions and bigChart make the records heavy, to see that memory does not follow them.
	oldRevisions = 4
	bigChart     = 300 << 10
)

// helm measures `check --helm-releases` beside a loop over helm and kubectl, with heavy records, and with ten times the releases.
func (b *bench) helm(ctx context.Context) error {
	if b.cluster.Binaries.Helm == "" {
		return errors.New("the part helm needs the program helm")
	}
	few, err := b.checkReleases(ctx, fewReleases, false)
	if err != nil {
		return err
	}
	loop, err := b.helmLoop(ctx)
	if err != nil {
		return err
	}
	many, err := b.checkReleases(ctx, 10*fewReleases, false)
	if err != nil {
		return err
	}
	heavy, err := b.checkReleases(ctx, 10*fewReleases, true)
	if err != nil {
		return err
	}

	heading(fmt.Sprintf("Helm releases of %d objects (median of %d runs)", appsPerRelease*objectsPerApp, passes),
		"", "releases", "wall s", "peak RSS MiB", "ratio", "target")
	const row = "| %s | %d | %.2f | %.0f | %s | %s |\n"
	fmt.Printf("| helm get manifest, kubectl diff (one run) | %d | %.2f | | | |\n", fewReleases, loop.Seconds())
	fmt.Printf(row, "driftd check --helm-releases", fewReleases, few.wall.Seconds(), few.peakMiB,
		fmt.Sprintf("%.0fx as fast", loop.Seconds()/few.wall.Seconds()), "100x at least")
	fmt.Printf(row, "ten times the releases", 10*fewReleases, many.wall.Seconds(), many.peakMiB,
		fmt.Sprintf("%.1fx the time", many.wall.Seconds()/few.wall.Seconds()), "11x at most")
	fmt.Printf(row, fmt.Sprintf("and one in ten with a chart of %d KiB and %d old revisions", bigChart>>10, oldRevisions), 10*fewReleases,
		heavy.wall.Seconds(), heavy.peakMiB, fmt.Sprintf("%.2fx the memory", heavy.peakMiB/many.peakMiB), "about 1x")
	return nil
}

// checkReleases deploys this many releases, and measures a check of them all.
func (b *bench) checkReleases(ctx context.Context, count int, heavy bool) (pass, error) {
	if _, err := b.fleet(ctx, count*appsPerRelease*objectsPerApp); err != nil {
		return pass{}, err
	}
	group, writing := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	for i := range count {
		if !heavy || i%10 == 0 {
			group.Go(func() error { return b.record(writing, i, heavy) })
		}
	}
	if err := group.Wait(); err != nil {
		return pass{}, err
	}
	return b.measureReleases(ctx, count*appsPerRelease*objectsPerApp)
}

// measureReleases measures a check that must find this many objects in sync.
func (b *bench) measureReleases(ctx context.Context, want int, flags ...string) (pass, error) {
	args := append([]string{"check", "--helm-releases", "--output=json"}, flags...)
	// Exit status 0 would also fit a run that found no release.
	summary, err := b.command(ctx, b.driftd, args...).Output()
	if got := bytes.Count(summary, []byte(`"in_sync"`)); err != nil || got < want {
		return pass{}, errors.Join(fmt.Errorf("%d objects are in sync, not %d", got, want), err)
	}
	var runs []pass
	for range passes {
		p, err := b.measure(ctx, b.driftd, args...)
		if err != nil {
			return pass{}, err
		}
		runs = append(runs, p)
	}
	return median(runs), nil
}

func releaseOf(i int) helmrecord.Release {
	first := app(i * appsPerRelease)
	var manifest strings.Builder
	for a := first; a < first+appsPerRelease; a++ {
		manifest.WriteString("---\n" + a.text())
	}
	return helmrecord.Release{
		Name: first.name(), Namespace: first.namespace(), Version: oldRevisions + 1, Info: helmrecord.Info{Status: "deployed"},
		Chart:    helmrecord.Chart{Metadata: helmrecord.ChartMetadata{Name: "app", Version: "1.0.0"}},
		Manifest: manifest.String(),
	}
}

func (b *bench) record(ctx context.Context, i int, heavy bool) error {
	release, oldest := releaseOf(i), oldRevisions+1
	if heavy {
		data := make([]byte, bigChart)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data) // it never fails
		release.Chart.Templates, oldest = []helmrecord.File{{Name: "templates/big", Data: data}}, 1
	}
	for ; release.Version >= oldest; release.Version, release.Info.Status = release.Version-1, "superseded" {
		if err := b.store(ctx, release); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) store(ctx context.Context, release helmrecord.Release) error {
	secret := release.Secret()
	document, err := json.Marshal(secret)
	if err != nil {
		return err
	}
	return b.apply(ctx, "/api/v1/namespaces/"+secret.Namespace+"/secrets/"+secret.Name, string(document))
}

// helmLoop times `helm get manifest | kubectl diff` on each of the first releases.
func (b *bench) helmLoop(ctx context.Context) (time.Duration, error) {
	start := time.Now()
	for i := range fewReleases {
		r := releaseOf(i)
		const script = `"$1" get manifest "$3" --namespace "$4" | "$2" diff --filename -`
		cmd := b.command(ctx, "sh", "-c", script, "sh", b.cluster.Binaries.Helm, b.cluster.Binaries.Kubectl, r.Name, r.Namespace)
		if output, err := cmd.CombinedOutput(); err != nil {
			return 0, fmt.Errorf("compare the release %s: %w: %s", r.Name, err, output)
		}
	}
	return time.Since(start), nil
}
