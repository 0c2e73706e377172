package scan

import (
	"strconv"

	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
)

// scaling is what one autoscaler may do.
type scaling struct {
	target object.ID
	bounds compare.Autoscaler
}

// isAutoscaling reports whether a change that has no owner is to a replica count that an autoscaler may have set.
func (s *Scanner) isAutoscaling(id object.ID, c change) bool {
	count, err := strconv.ParseInt(string(c.after), 10, 64)
	if err != nil || c.manager != "" || !c.path.Equals(replicasPath) {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, w := range s.watches {
		for _, a := range w.autoscalers {
			if a.target == id && a.bounds.Min <= count && count <= a.bounds.Max {
				return true
			}
		}
	}
	return false
}
