package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const passes = 11

// pass is the cost of one run of a program.
type pass struct {
	wall, cpu, server time.Duration
	requests          float64
	// peakMiB is the RSS. Its part anonymousMiB is about what a kubelet counts as the working set.
	peakMiB, anonymousMiB float64
}

// check compares one pass over the small fleet by each tool.
func (b *bench) check(ctx context.Context, withKubectl bool) error {
	stock := filepath.Join(b.dir, "stock")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-o", stock, "./test/bench/stock")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as driftd is built
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build the stock informers: %w: %s", err, output)
	}
	fleet, err := b.fleet(ctx, b.small)
	if err != nil {
		return err
	}

	// The two take turns, so that a busy moment does not favour either.
	var informers, driftd []pass
	for range passes {
		theirs, err := b.measure(ctx, stock, "deployments.v1.apps", "services.v1.", "configmaps.v1.", "secrets.v1.", "serviceaccounts.v1.")
		if err != nil {
			return err
		}
		ours, err := b.measure(ctx, b.driftd, "check", fleet, "--output=json")
		if err != nil {
			return err
		}
		informers, driftd = append(informers, theirs), append(driftd, ours)
	}
	heading(fmt.Sprintf("One pass over %d objects (median of %d runs)", b.small, passes),
		"", "wall s", "API server CPU s", "requests", "peak RSS MiB", "anonymous", "wall, to stock", "RSS, to stock")
	base := median(informers)
	row := func(name string, p pass) {
		fmt.Printf("| %s | %.2f | %.2f | %.0f | %.0f | %.0f | %.2fx | %.2fx |\n", name, p.wall.Seconds(), p.server.Seconds(),
			p.requests, p.peakMiB, p.anonymousMiB, p.wall.Seconds()/base.wall.Seconds(), p.peakMiB/base.peakMiB)
	}
	row("stock informers, comparing nothing", base)
	row("driftd check", median(driftd))
	if !withKubectl {
		return nil
	}
	kubectl, err := b.measure(ctx, b.cluster.Binaries.Kubectl, "diff", "--server-side", "--field-manager=helm", "--recursive", "--filename", fleet)
	if err == nil {
		row("kubectl diff --server-side (one run)", kubectl)
	}
	return err
}

// median takes each figure's own.
func median(runs []pass) pass {
	return pass{
		wall:     medianOf(runs, func(p pass) time.Duration { return p.wall }),
		cpu:      medianOf(runs, func(p pass) time.Duration { return p.cpu }),
		server:   medianOf(runs, func(p pass) time.Duration { return p.server }),
		requests: medianOf(runs, func(p pass) float64 { return p.requests }),
		peakMiB:  medianOf(runs, func(p pass) float64 { return p.peakMiB }),

		anonymousMiB: medianOf(runs, func(p pass) float64 { return p.anonymousMiB }),
	}
}

func medianOf[T cmp.Ordered](runs []pass, figure func(pass) T) T {
	var figures []T
	for _, p := range runs {
		figures = append(figures, figure(p))
	}
	slices.Sort(figures)
	return figures[len(figures)/2]
}

// measure runs a program, which must exit 0: for driftd and kubectl, that is "no drift".
func (b *bench) measure(ctx context.Context, program string, args ...string) (p pass, err error) {
	pause(ctx, 2*time.Second) // for the server to finish with the run before
	before, err := b.requests(ctx)
	if err != nil {
		return p, err
	}
	cmd := b.command(ctx, program, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	spent, start := cpu(b.cluster.APIServerPid()), time.Now()
	if err := cmd.Start(); err != nil {
		return p, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for running := true; running; {
		select {
		case err = <-done:
			running = false
		case <-time.After(5 * time.Millisecond):
			p.peakMiB = max(p.peakMiB, peakMiB(cmd.Process.Pid))
			p.anonymousMiB = max(p.anonymousMiB, statusMiB(cmd.Process.Pid, "RssAnon"))
		}
	}
	if err != nil {
		return p, fmt.Errorf("%s: %w: %s", program, err, stderr.Bytes())
	}
	p.wall, p.server = time.Since(start), cpu(b.cluster.APIServerPid())-spent
	p.cpu = cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	pause(ctx, time.Second/2) // a watch is counted when it has closed
	after, err := b.requests(ctx)
	p.requests = after - before
	return p, err
}
