package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	plannedObjects = 1000
	overlayApps    = 100
	threeChanges   = "{replicas: 3, template: {spec: {containers: [{name: server, image: other, env: [{name: REGION, value: other}]}]}}}"
)

// medianCPU runs commands in turn, so that a busy moment favours none, and returns the CPU time
// of each, with its workers. Exit status 1, for drift, is no failure.
func (b *bench) medianCPU(ctx context.Context, commands ...[]string) ([]float64, error) {
	runs := make([][]time.Duration, len(commands))
	for range passes {
		for i, words := range commands {
			cmd := b.command(ctx, words[0], words[1:]...)
			_, err := cmd.Output()
			if exit, _ := errors.AsType[*exec.ExitError](err); exit != nil && (exit.ExitCode() != 1 || words[0] != b.driftd) {
				return nil, fmt.Errorf("%s: %w: %s", words, err, exit.Stderr)
			} else if exit == nil && err != nil {
				return nil, err
			}
			runs[i] = append(runs[i], cpuOf(cmd))
		}
	}
	medians := make([]float64, len(commands))
	for i := range runs {
		slices.Sort(runs[i])
		medians[i] = runs[i][passes/2].Seconds()
	}
	return medians, nil
}

// plan compares a plan that gives every Deployment a new image with a check of the same proposal.
func (b *bench) plan(ctx context.Context) error {
	deployed, err := b.fleet(ctx, plannedObjects)
	proposed := filepath.Join(b.dir, "proposed")
	for a := app(0); a < plannedObjects/objectsPerApp && err == nil; a++ {
		err = writeFile(filepath.Join(proposed, a.file()), strings.Replace(a.text(), ":1.4.2", ":1.5.0", 1))
	}
	if err != nil {
		return err
	}
	spent, err := b.medianCPU(ctx, []string{b.driftd, "check", proposed}, []string{b.driftd, "plan", proposed, "--deployed", deployed})
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("A plan of %d objects (median of %d runs)", plannedObjects, passes), "check, CPU s", "plan", "ratio (2x at most)")
	fmt.Printf("| %.2f | %.2f | %.2fx |\n", spent[0], spent[1], spent[1]/spent[0])
	return nil
}

// overlay measures an overlay that has a patch for each app: its build, and the adoption of three changes to each.
func (b *bench) overlay(ctx context.Context) error {
	heading(fmt.Sprintf("An overlay with a patch for each app (median of %d runs)", passes),
		"apps", "kubectl kustomize, CPU s", "driftd check", "to kubectl", "driftd adopt", "to check")
	for _, apps := range []app{overlayApps / 10, overlayApps} {
		base, err := b.fleet(ctx, int(apps)*objectsPerApp)
		if err != nil {
			return err
		}
		resources, patches := "resources:\n", "resources: [../"+filepath.Base(base)+"]\npatches:\n"
		for a := range apps {
			resources += "- " + a.file() + "\n"
			patches += deploymentPatch(a, threeChanges)
		}
		dir := base + "-overlay"
		err = errors.Join(writeFile(filepath.Join(base, "kustomization.yaml"), resources), writeFile(filepath.Join(dir, "kustomization.yaml"), patches))
		if err != nil {
			return err
		}
		spent, err := b.medianCPU(ctx, []string{b.cluster.Binaries.Kubectl, "kustomize", dir}, []string{b.driftd, "check", dir},
			[]string{b.driftd, "adopt", dir, "--dry-run", "--cause=release"})
		if err != nil {
			return err
		}
		fmt.Printf("| %d | %.2f | %.2f | %.2fx | %.2f | %.1fx |\n", apps, spent[0], spent[1], spent[1]/spent[0], spent[2], spent[2]/spent[1])
	}
	return nil
}
