package compare

import (
	"strconv"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/knowntools"
)

const keptByApply = "the manifest no longer declares a replica count, and driftd apply keeps the last one"

// KeptCountMark is a path that exists in no object. An apply that keeps a replica count which the
// manifest has dropped adds it to the managedFields entry of the deployer that set the count.
// Owning the count instead would make that deployer's next release conflict.
func KeptCountMark(count int64) fieldpath.Path {
	return fieldpath.MakePathOrDie("driftd-kept-replicas", "v1", strconv.FormatInt(count, 10))
}

// isKeptCount reports whether an undeclared replica count is one that no release is
// still to remove. Scaling takes the count from its owner, and so shows again.
func isKeptCount(dec decision, count int64, owners owners) bool {
	marked := owners.where(func(o owner) bool {
		return o.Name == knowntools.ApplyManager || o.fields.Has(KeptCountMark(count))
	})
	return dec.change == Added && len(marked) > 0
}
