package prune

import "fmt"

func checkLimit(d Deletion, limit int, set string) error {
	cascaded := d.countCascaded()
	switch {
	case len(d.Roots)+cascaded <= limit:
		return nil
	case cascaded > 0:
		return fmt.Errorf("deleting %d of the set's members would take %d more with them, and --prune-limit is %d; "+
			"--dry-run with a higher limit lists them", len(d.Roots), cascaded, limit)
	}
	return fmt.Errorf("the manifests no longer declare %d of the set's members, and --prune-limit is %d; "+
		"`driftd check --set %s` lists them", len(d.Roots), limit, set)
}

// countCascaded leaves out what a controller made, such as a Deployment's pods.
func (d Deletion) countCascaded() (count int) {
	for _, cascade := range d.Cascades {
		for _, n := range cascade {
			if !n.controlled && !n.ephemeral && !isGenerated(n.ID) {
				count++
			}
		}
	}
	return count
}
