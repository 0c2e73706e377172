package repair

import "fmt"

// overwriteCounts counts the objects that have differed since they were first compared. If most have, the manifests may be for another cluster.
type overwriteCounts struct {
	existing, toOverwrite int
	tooMany               bool
}

// count adds an object to the counts, or with -1 takes it out.
func (c *overwriteCounts) count(o *objectState, sign int) {
	if o.latest != nil {
		c.existing += sign
	}
	if o.driftedFromStart && o.assessment != nil && o.assessment.overwrites {
		c.toOverwrite += sign
	}
}

// update sets tooMany, and reports whether that has changed.
func (c *overwriteCounts) update(limit int) (changed bool) {
	was := c.tooMany
	c.tooMany = c.toOverwrite > limit && 2*c.toOverwrite > c.existing
	return c.tooMany != was
}

func (c *overwriteCounts) message() string {
	return fmt.Sprintf("%d of the %d objects that exist would be overwritten, and have differed from the start; "+
		"check that these manifests are for this cluster, or allow it with --repair-limit=%[1]d", c.toOverwrite, c.existing)
}
