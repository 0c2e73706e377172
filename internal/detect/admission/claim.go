package admission

import (
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/driftd/driftd/pkg/object"
)

const maxUserBytes = 512

// version names one state of an object. Its resourceVersion is empty for the state before its creation.
type version struct{ uid, resourceVersion string }

type operation uint8

const (
	store operation = iota // a creation or an update
	scale
	remove
)

// claim is what is kept of a review: who asked to change which version into what. It holds no value but a count of replicas.
type claim struct {
	from      version
	operation operation
	writer    Writer
	received  time.Time
	// apiVersion and result describe what a store would leave, and replicas what a scale would.
	apiVersion string
	result     digest
	replicas   int64
}

// review is the part of an AdmissionReview that a claim needs.
type review struct {
	Request *struct {
		Kind        metav1.GroupVersionKind `json:"kind"`
		SubResource string                  `json:"subResource"`
		Operation   admissionv1.Operation   `json:"operation"`
		DryRun      bool                    `json:"dryRun"`
		UserInfo    struct {
			Username string `json:"username"`
		} `json:"userInfo"`
		Object    jsontext.Value `json:"object"`
		OldObject jsontext.Value `json:"oldObject"`
	} `json:"request"`
}

// The decoder's own errors are not passed on, because they can quote a value.
var errMalformed = errors.New("it is not the JSON of an AdmissionReview with a request, a user and its objects")

// parseClaim reads a review. It is not relevant if no watch would bring its change.
func parseClaim(body []byte) (c claim, relevant bool, err error) {
	var parsed review
	if json.Unmarshal(body, &parsed, jsontext.AllowDuplicateNames(true)) != nil || parsed.Request == nil {
		return c, false, errMalformed
	}
	r := parsed.Request
	switch c.writer.User = r.UserInfo.Username; {
	case c.writer.User == "":
		return c, false, errMalformed
	case len(c.writer.User) > maxUserBytes:
		return c, false, fmt.Errorf("its user's name is over %d bytes", maxUserBytes)
	case r.DryRun, r.Operation == admissionv1.Connect, r.SubResource == "status",
		r.SubResource != "" && r.Operation != admissionv1.Update: // an eviction, a binding, a token
		return c, false, nil
	}
	c.apiVersion = metav1.GroupVersion{Group: r.Kind.Group, Version: r.Kind.Version}.String()

	before, after := &object.Live{Body: []byte("{}")}, &object.Live{}
	if r.Operation != admissionv1.Create {
		if before, err = object.ParseLive(r.OldObject); err != nil {
			return c, false, errMalformed
		}
		c.from = version{before.UID, before.ResourceVersion}
	}
	if r.Operation != admissionv1.Delete {
		if after, err = object.ParseLive(r.Object); err != nil {
			return c, false, errMalformed
		}
	}
	switch r.Operation {
	case admissionv1.Delete:
		// Whoever completes a deletion did not decide on it.
		c.operation = remove
		return c, before.UID != "" && !before.Terminating, nil
	case admissionv1.Create:
		c.from = version{uid: after.UID}
	}
	if relevant, err = c.describe(before, after, r.SubResource == "scale"); err != nil {
		return c, false, errMalformed
	}
	return c, relevant && c.from.uid != "", nil
}

// describe fills in what the write would change, and reports whether that is anything.
func (c *claim) describe(before, after *object.Live, isScale bool) (bool, error) {
	was, err := object.Decode(before.Body)
	if err != nil {
		return false, err
	}
	is, err := object.Decode(after.Body)
	if err != nil {
		return false, err
	}
	c.writer.changed = changedFields(was, is)
	if isScale {
		spec, _ := is["spec"].(map[string]any)
		c.replicas, _ = spec["replicas"].(int64) // zero is left out
		c.operation = scale
		return hashValue(was["spec"]) != hashValue(is["spec"]), nil
	}
	c.result = digestOf(after, is)
	return c.result != digestOf(before, was), nil
}
