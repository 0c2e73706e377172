package repair

import "fmt"

// overwriteCount counts the objects that would be overwritten from files, and have differed since
// they were first compared. If there are many, the files may be for another cluster.
type overwriteCount struct {
	objects int
	tooMany bool
}

// add counts an object in, or with -1 out.
func (c *overwriteCount) add(o *objectState, sign int) {
	if a := o.assessment; o.driftedFromStart && a != nil && a.overwrites && !a.verdict.Policy.Deployed {
		c.objects += sign
	}
}

// update sets tooMany, and reports whether that has changed.
func (c *overwriteCount) update(limit int) (changed bool) {
	was := c.tooMany
	c.tooMany = c.objects > limit
	return c.tooMany != was
}

func (c *overwriteCount) message() string {
	return fmt.Sprintf("%d objects would be overwritten, and have differed from the start; "+
		"check that these manifests are for this cluster, or allow it with --repair-limit=%[1]d", c.objects)
}
