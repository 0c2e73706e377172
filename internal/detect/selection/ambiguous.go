package selection

import (
	"fmt"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wildcard"
)

// Ambiguous returns an error if a KIND/NAME with no glob matches several of these objects, as it may in two namespaces.
func (s *Selection) Ambiguous(objects []*report.Object) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.patterns {
		var first *report.Object
		for _, o := range objects {
			if wildcard.IsGlob(p.text) || !p.matches(o.ID(), false) {
				continue
			}
			if first != nil {
				return fmt.Errorf("%s names both %s and %s: give the namespace, as in %s/%s/%s",
					p.text, first.ID(), o.ID(), o.Namespace, p.kind, p.name)
			}
			first = o
		}
	}
	return nil
}
