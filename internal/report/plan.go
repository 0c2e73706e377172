package report

import (
	"encoding/json"
	"io"
	"slices"
	"time"
)

// Plan says what deploying some manifests would do. Its JSON form is a promise to users.
type Plan struct {
	Version     int       `json:"version"`
	Cluster     string    `json:"cluster,omitempty"`
	GeneratedAt time.Time `json:"generatedAt,omitzero"`
	// Objects is sorted by ID. One with nothing to say is left out.
	Objects []*PlannedObject `json:"objects"`
	// Errors say what could not be planned. With any, Objects is not all that would happen.
	Errors []Error  `json:"errors"`
	Notes  []string `json:"notes,omitempty"`
}

// PlannedAction is what a deploy would do to an object.
type PlannedAction string

// The actions of a deploy.
const (
	Create PlannedAction = "create"
	Update PlannedAction = "update"
	Delete PlannedAction = "delete"
)

// Effect is what a deploy would do to a field.
type Effect string

// The effects of a deploy.
const (
	// EffectChange is the proposal's own change, of a field that nobody has edited.
	EffectChange Effect = "change"
	// EffectAdopt is for an edit whose value the proposal has.
	EffectAdopt Effect = "adopt"
	// EffectSurvive is for an edit that the deployer will leave.
	EffectSurvive Effect = "survive"
	// EffectOverwrite is for an edit that the deploy will undo, or delete with its object.
	EffectOverwrite Effect = "overwrite"
	// EffectConflict is for a field of someone else's, on which the deployer's server-side apply will fail.
	EffectConflict Effect = "conflict"
)

// Blocks reports whether someone must decide before the deploy.
func (e Effect) Blocks() bool { return e == EffectOverwrite || e == EffectConflict }

// PlannedObject is what a deploy would do to one object.
type PlannedObject struct {
	APIVersion  string         `json:"apiVersion"`
	Kind        string         `json:"kind"`
	Namespace   string         `json:"namespace,omitempty"`
	Name        string         `json:"name"`
	Source      string         `json:"source,omitempty"`
	Application string         `json:"application,omitempty"`
	Action      PlannedAction  `json:"action"`
	Fields      []PlannedField `json:"fields,omitempty"`
	// Keep is a command that would take the edits into the proposal, if there is one.
	Keep string `json:"-"`
	// Rendered is as in Object.
	Rendered bool `json:"-"`
}

// String reads "Deployment shop/web".
func (o *PlannedObject) String() string { return o.Object().ID().String() }

// Object returns the object's identity as an entry of a report.
func (o *PlannedObject) Object() *Object {
	return &Object{
		APIVersion: o.APIVersion, Kind: o.Kind, Namespace: o.Namespace,
		Name: o.Name, Source: o.Source, Application: o.Application,
	}
}

// Blocks reports whether the effect on any field does.
func (o *PlannedObject) Blocks() bool {
	return slices.ContainsFunc(o.Fields, func(f PlannedField) bool { return f.Effect.Blocks() })
}

// WholeObject is the path of the field that stands for an object which was deleted by hand,
// or which Helm will not take over.
const WholeObject = "."

// PlannedField is what a deploy would do to one field.
type PlannedField struct {
	Path   string `json:"path"`
	Effect Effect `json:"effect"`
	Source string `json:"source,omitempty"`
	// Each value is absent on a side that lacks the field.
	Deployed json.RawMessage `json:"deployed,omitempty"`
	Live     json.RawMessage `json:"live,omitempty"`
	Proposed json.RawMessage `json:"proposed,omitempty"`
	Masked   bool            `json:"masked,omitempty"`
	// Manager, User and Time are those of the edit, as in Field.
	Manager string    `json:"manager,omitempty"`
	User    string    `json:"user,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// Blocks reports whether the effect on any field does.
func (p *Plan) Blocks() bool { return slices.ContainsFunc(p.Objects, (*PlannedObject).Blocks) }

// WriteJSON writes the document as Report.WriteJSON does.
func (p *Plan) WriteJSON(w io.Writer) error { return writeJSON(w, p) }
