package helm

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// recordSelector leaves out superseded records, which are most of what Helm stores.
const recordSelector = "owner=helm,status!=superseded"

// status is a revision's state, as Helm labels its record.
type status string

const (
	deployed     status = "deployed"
	failed       status = "failed"
	uninstalling status = "uninstalling"
	uninstalled  status = "uninstalled"
)

// isPending is true of pending-install, pending-upgrade and pending-rollback.
func (s status) isPending() bool { return strings.HasPrefix(string(s), "pending-") }

// record is the Secret or ConfigMap in which Helm keeps one revision of a release.
type record struct {
	storage         *storage
	name            string
	resourceVersion string

	release  releaseID
	revision int
	status   status

	// namespace is that of the objects that name none.
	namespace string
	manifest  []byte
	// values are those that the release was given, as JSON.
	values []byte
	// operation is how Helm sent the objects, in the words of managedFields.
	operation metav1.ManagedFieldsOperationType
	// err says why there is no manifest.
	err error
}

func (r record) hasFailed() bool { return r.status == failed }

// identify reads a record's labels. It reports false unless the object has the
// name that Helm would give it, which allows one record for each revision.
func identify(meta *metav1.ObjectMeta) (record, bool) {
	r := record{
		name: meta.Name, resourceVersion: meta.ResourceVersion,
		release: releaseID{meta.Namespace, meta.Labels["name"]}, status: status(meta.Labels["status"]),
	}
	var err error
	r.revision, err = strconv.Atoi(meta.Labels["version"])
	return r, err == nil && r.release.name != "" && r.name == fmt.Sprintf("sh.helm.release.v1.%s.v%d", r.release.name, r.revision)
}

// The keys that a record's data has in the cache, in place of "release".
const (
	namespaceKey = "namespace"
	manifestKey  = "manifest"
	valuesKey    = "values"
	methodKey    = "method"
	errorKey     = "error"
)

// trim returns what the cache keeps of a record's data.
func trim(id releaseID, encoded []byte) map[string][]byte {
	c, err := decode(encoded)
	if err == nil && c.name != id.name {
		err = errors.New("it holds another release than its labels say")
	}
	if err != nil {
		return map[string][]byte{errorKey: []byte(err.Error())}
	}
	return map[string][]byte{namespaceKey: []byte(c.namespace), manifestKey: c.manifest, valuesKey: c.values, methodKey: c.applyMethod}
}

// setContent takes what trim returned.
func (r *record) setContent(trimmed map[string][]byte) {
	r.namespace, r.manifest, r.values = string(trimmed[namespaceKey]), trimmed[manifestKey], trimmed[valuesKey]
	r.operation = metav1.ManagedFieldsOperationUpdate
	if string(trimmed[methodKey]) == "ssa" {
		r.operation = metav1.ManagedFieldsOperationApply
	}
	if r.namespace == "" {
		r.namespace = r.release.namespace
	}
	if cause, ok := trimmed[errorKey]; ok {
		r.err = fmt.Errorf("cannot read revision %d from the %s %s/%s: %s", r.revision, r.storage.kind, r.release.namespace, r.name, cause)
	}
}

// versionsOf identifies a set of records as they are at one moment. They must be sorted by revision.
func versionsOf(records []record) string {
	var versions strings.Builder
	for _, r := range records {
		versions.WriteString(r.name + "@" + r.resourceVersion + " ")
	}
	return versions.String()
}

func byRevision(a, b record) int { return cmp.Compare(a.revision, b.revision) }
