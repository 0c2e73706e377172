package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

const kustomizeResources = 2000

// kustomize compares the CPU of checking one large kustomization with that of kubectl building it.
func (b *bench) kustomize(ctx context.Context) error {
	dir, kustomization := filepath.Join(b.dir, "kustomize"), "namespace: shop\nresources:\n"
	for a := range app(kustomizeResources / objectsPerApp) {
		if err := writeFile(filepath.Join(dir, a.file()), a.text()); err != nil {
			return err
		}
		kustomization += "- " + a.file() + "\n"
	}
	if err := writeFile(filepath.Join(dir, "kustomization.yaml"), kustomization); err != nil {
		return err
	}

	// The two take turns, so that a busy moment does not favour either.
	var kubectl, driftd []time.Duration
	for range passes {
		theirs, ours := b.command(ctx, b.cluster.Binaries.Kubectl, "kustomize", dir), b.command(ctx, b.driftd, "check", dir)
		if err := theirs.Run(); err != nil {
			return fmt.Errorf("kubectl kustomize: %w", err)
		}
		// Nothing is deployed, so every object is missing.
		if exit, _ := errors.AsType[*exec.ExitError](ours.Run()); exit == nil || exit.ExitCode() != 1 {
			return fmt.Errorf("driftd check: %v, want exit status 1", ours.ProcessState)
		}
		kubectl, driftd = append(kubectl, cpuOf(theirs)), append(driftd, cpuOf(ours))
	}
	slices.Sort(kubectl)
	slices.Sort(driftd)
	theirs, ours := kubectl[passes/2].Seconds(), driftd[passes/2].Seconds()
	heading(fmt.Sprintf("One kustomization of %d resources (median of %d runs)", kustomizeResources, passes), "", "CPU s", "to kubectl")
	fmt.Printf("| kubectl kustomize | %.1f | 1.00x |\n| driftd check | %.1f | %.2fx |\n", theirs, ours, ours/theirs)
	return nil
}
