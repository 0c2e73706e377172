package helm

import (
	"cmp"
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

	content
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
	helmsName := fmt.Sprintf("sh.helm.release.v1.%s.v%d", r.release.name, r.revision)
	return r, err == nil && r.release.name != "" && r.name == helmsName
}

// setContent has an error name the record.
func (r *record) setContent(c content) {
	r.content = c
	if c.err != nil {
		r.err = fmt.Errorf("cannot read revision %d from the %s %s/%s: %w",
			r.revision, r.storage.kind, r.release.namespace, r.name, c.err)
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
