package baseline

import (
	"sync/atomic"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
)

// Current is the baseline in force, which a reload replaces.
type Current struct{ atomic.Pointer[Baseline] }

// Tolerate is the method of the baseline in force.
func (c *Current) Tolerate(in compare.Input, result compare.Result) compare.Result {
	return c.Load().Tolerate(in, result)
}

// TolerateObject is the method of the baseline in force.
func (c *Current) TolerateObject(o *report.Object) *report.Object { return c.Load().TolerateObject(o) }
