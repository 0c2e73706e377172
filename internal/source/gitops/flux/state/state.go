// Package state reads what all of Flux's kinds have in common: their conditions, and the ways to suspend them.
package state

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/driftd/driftd/pkg/object"
)

// operatorReconcile is the annotation with which Flux Operator's command and UI suspend an object.
const operatorReconcile = "fluxcd.controlplane.io/reconcile"

// State is that of a live Kustomization, HelmRelease or source.
type State struct {
	Suspended bool
	// ObservedGeneration is 0 if the object has no status.
	Generation, ObservedGeneration int64

	conditions []Condition
}

// Condition is an item of status.conditions.
type Condition struct {
	Type               string `json:"type"`
	Status             string `json:"status"`
	Reason             string `json:"reason"`
	Message            string `json:"message"`
	ObservedGeneration int64  `json:"observedGeneration"`
}

// Of reads a live object. A field of the wrong type spoils only itself.
func Of(live *object.Live) State {
	var body struct {
		Metadata struct {
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Spec struct {
			Suspend bool `json:"suspend"`
		} `json:"spec"`
	}
	var status struct {
		ObservedGeneration int64       `json:"observedGeneration"`
		Conditions         []Condition `json:"conditions"`
	}
	_ = json.Unmarshal(live.Body, &body)
	_ = json.Unmarshal(live.Status, &status)
	return State{
		Suspended:  body.Spec.Suspend || strings.EqualFold(body.Metadata.Annotations[operatorReconcile], "disabled"),
		Generation: live.Generation, ObservedGeneration: status.ObservedGeneration, conditions: status.Conditions,
	}
}

// Condition returns the condition of a type, or the zero value.
func (s State) Condition(conditionType string) Condition {
	for _, c := range s.conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return Condition{}
}

// Ready returns the condition that sums up the others.
func (s State) Ready() Condition { return s.Condition("Ready") }

// Working reports whether a reconciliation is under way.
func (s State) Working() bool {
	return s.Ready().Status == "Unknown" || s.Condition("Reconciling").True() && !s.Ready().False()
}

// Hold says why the objects that a Kustomization or a HelmRelease deploys must not be written now, or returns "".
func (s State) Hold(id object.ID) string {
	switch {
	case s.Suspended:
		return fmt.Sprintf("the Flux %s is suspended", id)
	case s.Ready().False():
		return fmt.Sprintf("the Flux %s is not ready (%s)", id, s.Ready().Reason)
	case s.Working(), s.ObservedGeneration != 0 && s.ObservedGeneration < s.Generation:
		return fmt.Sprintf("Flux is reconciling the %s", id)
	}
	return ""
}

// Stale says why a source may not have the latest revision, or returns "".
func (s State) Stale(id object.ID) string {
	if s.Suspended || s.Ready().False() {
		return s.Hold(id)
	}
	return ""
}

// True reports whether the condition holds.
func (c Condition) True() bool { return c.Status == "True" }

// False reports whether the condition is known not to hold.
func (c Condition) False() bool { return c.Status == "False" }

// String returns the reason, and the first line of the message.
func (c Condition) String() string {
	line, _, _ := strings.Cut(strings.TrimSpace(c.Message), "\n")
	return strings.TrimSuffix(c.Reason+": "+line, ": ")
}
