package main

import (
	"context"
	"fmt"
	"path/filepath"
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

	spent, err := b.medianCPU(ctx, []string{b.cluster.Binaries.Kubectl, "kustomize", dir}, []string{b.driftd, "check", dir})
	if err != nil {
		return err
	}
	theirs, ours := spent[0], spent[1]
	heading(fmt.Sprintf("One kustomization of %d resources (median of %d runs)", kustomizeResources, passes), "", "CPU s", "to kubectl")
	fmt.Printf("| kubectl kustomize | %.1f | 1.00x |\n| driftd check | %.1f | %.2fx |\n", theirs, ours, ours/theirs)
	return nil
}
