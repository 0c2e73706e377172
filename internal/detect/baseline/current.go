package baseline

import (
	"cmp"
	"sync/atomic"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// Current is the baseline in force, which a reload replaces.
type Current struct {
	atomic.Pointer[Baseline]
	// Source is where it is kept.
	Source Store
	// Unreadable is set while the stored baseline may accept more than the one in force.
	Unreadable atomic.Bool
}

// Tolerate applies the baseline in force to a comparison. While that baseline may be out of date, it forbids writes.
func (c *Current) Tolerate(in compare.Input, result compare.Result) compare.Result {
	result = c.Load().Tolerate(in, result)
	if c.Unreadable.Load() && (result.Missing || len(result.Findings) > 0) {
		result.NoWrite = cmp.Or(result.NoWrite, "the baseline cannot be read, and may accept this")
	}
	return result
}

// TolerateObject applies the baseline in force to an object that has no manifest.
func (c *Current) TolerateObject(o *report.Object) *report.Object { return c.Load().TolerateObject(o) }
