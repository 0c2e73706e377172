package app

import "github.com/driftd/driftd/pkg/object"

// IgnoreDifference is an entry of ignoreDifferences.
type IgnoreDifference struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace"`

	JSONPointers          []string `json:"jsonPointers"`
	JQPathExpressions     []string `json:"jqPathExpressions"`
	ManagedFieldsManagers []string `json:"managedFieldsManagers"`
}

// Selects reports whether the entry is for an object.
func (d IgnoreDifference) Selects(id object.ID) bool {
	return Match(d.Kind, id.Kind) && Match(d.Group, id.Group) &&
		(d.Name == "" || d.Name == id.Name) && (d.Namespace == "" || d.Namespace == id.Namespace)
}
