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

// request is what is kept of a review: who asked to change which version into what.
// It holds no value but a count of replicas.
type request struct {
	from      version
	operation operation
	writer    Writer
	received  time.Time
	// apiVersion and result describe what a store would leave, and replicas what a scale would.
	apiVersion string
	result     digest
	replicas   int64
}

// review is the part of an AdmissionReview that a request needs.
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

// parseRequest reads a review. It is not relevant if no watch would bring its change.
func parseRequest(body []byte) (r request, relevant bool, err error) {
	var parsed review
	if json.Unmarshal(body, &parsed, jsontext.AllowDuplicateNames(true)) != nil || parsed.Request == nil {
		return r, false, errMalformed
	}
	asked := parsed.Request
	r.writer.User = asked.UserInfo.Username
	switch {
	case r.writer.User == "":
		return r, false, errMalformed
	case len(r.writer.User) > maxUserBytes:
		return r, false, fmt.Errorf("its user's name is over %d bytes", maxUserBytes)
	case asked.DryRun, asked.Operation == admissionv1.Connect, asked.SubResource == "status",
		asked.SubResource != "" && asked.Operation != admissionv1.Update: // an eviction, a binding, a token
		return r, false, nil
	}
	r.apiVersion = metav1.GroupVersion{Group: asked.Kind.Group, Version: asked.Kind.Version}.String()

	before, after := &object.Live{Body: []byte("{}")}, &object.Live{}
	if asked.Operation != admissionv1.Create {
		before, err = object.ParseLive(asked.OldObject)
		if err != nil {
			return r, false, errMalformed
		}
		r.from = version{before.UID, before.ResourceVersion}
	}
	if asked.Operation != admissionv1.Delete {
		after, err = object.ParseLive(asked.Object)
		if err != nil {
			return r, false, errMalformed
		}
	}
	switch asked.Operation {
	case admissionv1.Delete:
		// Whoever completes a deletion did not decide on it.
		r.operation = remove
		return r, before.UID != "" && !before.Terminating, nil
	case admissionv1.Create:
		r.from = version{uid: after.UID}
	}
	relevant, err = r.describe(before, after, asked.SubResource == "scale")
	if err != nil {
		return r, false, errMalformed
	}
	return r, relevant && r.from.uid != "", nil
}

// describe fills in what the write would change, and reports whether that is anything.
func (r *request) describe(before, after *object.Live, isScale bool) (bool, error) {
	was, err := object.Decode(before.Body)
	if err != nil {
		return false, err
	}
	is, err := object.Decode(after.Body)
	if err != nil {
		return false, err
	}
	r.writer.changed = changedFields(was, is)
	if isScale {
		spec, _ := is["spec"].(map[string]any)
		r.replicas, _ = spec["replicas"].(int64) // zero is left out
		r.operation = scale
		return hashValue(was["spec"]) != hashValue(is["spec"]), nil
	}
	r.result = digestOf(after, is)
	return r.result != digestOf(before, was), nil
}
