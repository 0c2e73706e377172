package applyset

import (
	"context"

	"k8s.io/apimachinery/pkg/types"

	"github.com/driftd/driftd/pkg/remediate"
)

// mixedAnnotation is on the parent of a set that holds two environments, which driftd once allowed.
// Only it tells them apart from one environment, so it stays until the other has been pruned.
const mixedAnnotation = "driftd.io/mixed-environments"

func (w *Writer) clearMixed(ctx context.Context) error {
	patch := map[string]any{"metadata": map[string]any{"annotations": map[string]any{mixedAnnotation: nil}}}
	return remediate.Explain(w.parent().patch(ctx, types.MergePatchType, lockManager, patch))
}
