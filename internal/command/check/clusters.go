package check

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/informer"
)

// parallelClusters bounds the memory, as each cluster that is being compared holds its live objects.
const parallelClusters = 16

// EachCluster runs one for each context, several at a time, and returns the results in the order of the contexts.
// A context that fails has a report with nothing but its error, and holds up no other.
func EachCluster(
	ctx context.Context, contexts []string, one func(name string) (format.Result, error),
) ([]format.Result, error) {
	results := make([]format.Result, len(contexts))
	var running errgroup.Group
	running.SetLimit(parallelClusters)
	for i, name := range contexts {
		running.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			result, err := one(name)
			if err != nil {
				result = format.Result{Report: failure(err)}
				result.Report.Stamp(name)
			}
			// The context tells the rows apart, as two daemons may give themselves one name.
			result.Report.Cluster = name
			results[i] = result
			return nil
		})
	}
	return results, running.Wait()
}

// failure returns the report of a cluster that could not be asked.
func failure(err error) *report.Report {
	return &report.Report{
		Version: report.Version, Objects: []*report.Object{},
		Errors: []report.Error{{Reason: informer.Reason(err), Message: err.Error()}},
	}
}
