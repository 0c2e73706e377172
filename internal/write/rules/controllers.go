package rules

import (
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/compare"
)

// controllersPart says why a repair leaves an atomic value in which a controller manages something, or
// returns "". Writing it takes it from that controller, whose part would then be drift for the next repair.
func (w *Write) controllersPart(f compare.Finding) string {
	for _, t := range w.Result.Tolerated {
		if w.repair && t.HandedOver && len(t.Path) > len(f.Path) && fields.Within(t.Path, f.Path) {
			return "it can be written only as a whole, and a controller manages " + t.Path.String()
		}
	}
	return ""
}
