// Package build has what the builders of Flux and Argo CD applications share:
// a Context that records all that a build reads, and the Result of a build.
package build

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	kjson "k8s.io/apimachinery/pkg/util/json"

	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// The values of [manifest.Error.Reason] that builds add.
const (
	ReasonInvalid  = "ApplicationInvalid" // a Flux or Argo CD object is malformed, or its path does not exist
	ReasonCycle    = "ApplicationCycle"   // applications declare or wait for each other, nest too deep, or are too many
	ReasonVariable = "SubstitutionFailed" // a Flux variable is missing or malformed, or passes a limit
	ReasonChart    = "ChartFailed"        // a chart does not load or render; `helm template` gives the whole message
)

// Declared is an object as the paths or an application declare it. It is never modified.
type Declared struct {
	*manifest.Object
	// ID has the namespace that the object is deployed to.
	ID object.ID
	Sensitive
}

// Sensitive says what in an object came from Secrets.
type Sensitive struct {
	// Fields are the steps to each value that did.
	Fields [][]string
	// Secrets are the texts that were put into those fields.
	Secrets []string
}

// Equal reports whether a build would see no difference between d and other. Either may be nil.
func (d *Declared) Equal(other *Declared) bool {
	if d == nil || other == nil || d == other {
		return d == other
	}
	return d.ID == other.ID && d.Source == other.Source &&
		d.SameJSON(other.Object) && reflect.DeepEqual(d.Sensitive, other.Sensitive)
}

// Decode reads the object into a struct. Its error quotes no value.
func (d *Declared) Decode(into any) error {
	if err := Decode(d.JSON(), into); err != nil {
		return d.Errorf(ReasonInvalid, "", "%w", err)
	}
	return nil
}

// Decode reads JSON into a struct, with case-sensitive keys as the API server has them. Its error quotes no value.
func Decode(data []byte, into any) error {
	err := kjson.Unmarshal(data, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s has a value of the wrong type", wrong.Field)
	} else if err != nil {
		return errors.New("a field has a value of the wrong type")
	}
	return nil
}

// Errorf returns an error that names the object, at the line of a field such as "spec.path". The field may be "".
func (d *Declared) Errorf(reason, field, format string, args ...any) *manifest.Error {
	return d.ErrorAt(reason, field, fmt.Errorf("%s: %w", d.ID, fmt.Errorf(format, args...)))
}

// ErrorAt is Errorf for a cause that needs no name before it.
func (d *Declared) ErrorAt(reason, field string, cause error) *manifest.Error {
	steps := strings.FieldsFunc(field, func(r rune) bool { return r == '.' })
	return &manifest.Error{Source: d.Locate(steps), Reason: reason, Err: cause}
}
