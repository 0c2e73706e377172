package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/driftd/driftd/test/argocd"
)

const (
	manyApplications = 500
	argoRestTime     = 20 * time.Second
)

// argoRun is what one daemon cost.
type argoRun struct {
	startUp, startCPU, syncCPU time.Duration
	peakMiB                    float64
	// These count the requests to Argo CD.
	atStart, atRest, forSyncs int
}

// argoCD measures the daemon on Argo CD's API: its start, its rest, and a sync of every Application.
func (b *bench) argoCD(ctx context.Context) error {
	heading(fmt.Sprintf("Argo CD Applications of %d objects, from its API", objectsPerApp),
		"Applications", "ready after s", "CPU s", "peak RSS MiB", "requests at the start", "at rest for "+argoRestTime.String(),
		"for a sync of each", "CPU s for those")
	var runs []argoRun
	for _, count := range []int{manyApplications / 10, manyApplications} {
		r, err := b.followArgoCD(ctx, count)
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.2f | %.2f | %.0f | %d | %d | %d | %.2f |\n",
			count, r.startUp.Seconds(), r.startCPU.Seconds(), r.peakMiB, r.atStart, r.atRest, r.forSyncs, r.syncCPU.Seconds())
		if r.atRest != 0 || r.forSyncs != count {
			return fmt.Errorf("%d requests at rest and %d for %d syncs: want none, and one each", r.atRest, r.forSyncs, count)
		}
		runs = append(runs, r)
	}
	few, many := runs[0], runs[1]
	fmt.Printf("| ratio (11x at most) | %.1fx | %.1fx | %.1fx | %.1fx | | %.1fx | %.1fx |\n",
		many.startUp.Seconds()/few.startUp.Seconds(), many.startCPU.Seconds()/few.startCPU.Seconds(), many.peakMiB/few.peakMiB,
		float64(many.atStart)/float64(few.atStart), float64(many.forSyncs)/float64(few.forSyncs),
		many.syncCPU.Seconds()/few.syncCPU.Seconds())
	return nil
}

func (b *bench) followArgoCD(ctx context.Context, count int) (argoRun, error) {
	if _, err := b.fleet(ctx, count*objectsPerApp); err != nil {
		return argoRun{}, err
	}
	token := filepath.Join(b.dir, "argocd-token")
	if err := writeFile(token, argocd.Token); err != nil {
		return argoRun{}, err
	}
	server := argocd.Start()
	defer server.Stop()
	putAll := func(status string) {
		for a := range app(count) {
			server.Put(a.name(), argocd.Spec(a.namespace()), status)
		}
	}
	for a := range app(count) {
		documents := strings.Split(a.text(), "---\n")
		server.Render(a.name(), "1", documents...)
		server.Render(a.name(), "2", documents...)
	}
	putAll(argocd.Synced(0, "1"))

	d, err := b.start(ctx, "--gitops", count*objectsPerApp,
		"--argocd-server="+server.URL, "--argocd-token-file="+token, "--argocd-destination=prod")
	if err != nil {
		return argoRun{}, err
	}
	defer d.stop()
	r := argoRun{startUp: d.startUp, startCPU: cpu(d.pid())}
	awaitIdle(ctx, d)
	r.atStart = server.Requests("")

	putAll(argocd.Synced(0, "1") + `, reconciledAt: "2026-01-05T09:30:00Z"`) // Argo CD refreshes each every few minutes
	pause(ctx, argoRestTime)
	r.atRest = server.Requests("") - r.atStart

	spent := cpu(d.pid())
	putAll(argocd.History(0, "1") + `, operationState: {phase: Running, operation: {sync: {revision: "2"}}}`)
	awaitIdle(ctx, d)
	putAll(argocd.Synced(1, "2"))
	awaitIdle(ctx, d)
	r.syncCPU, r.forSyncs, r.peakMiB = cpu(d.pid())-spent, server.Requests("")-r.atStart-r.atRest, peakMiB(d.pid())
	return r, ctx.Err()
}

// awaitIdle returns after a second in which the daemon did next to nothing.
func awaitIdle(ctx context.Context, d *running) {
	for ctx.Err() == nil {
		before := cpu(d.pid())
		pause(ctx, time.Second)
		if cpu(d.pid())-before < 5*time.Millisecond {
			return
		}
	}
}
