package helm

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/driftd/driftd/pkg/manifest"
)

// ReasonRecord is the reason of the error for a record that is damaged or too large.
const ReasonRecord = "HelmRecordInvalid" // a Helm record is damaged or too large

// maxUpcoming bounds the pending and failed revisions that are parsed for one release. Helm keeps ten by default.
const maxUpcoming = 10

// release is what the records of one release say at one moment. It is never modified.
type release struct {
	id      releaseID
	storage *storage
	// versions identifies the records that it was read from.
	versions string

	// namespace is that of the objects that name none.
	namespace string
	// manifests is the deployed revision's, and is never nil. upcoming has the objects of newer ones, if any.
	manifests, upcoming *manifest.Snapshot
	// crds and hooks are what the deployed revision has beside its manifest.
	crds, hooks manifest.Snapshot
	// uncovered says why no revision counts.
	uncovered string
	// behind says that a revision after the deployed one is pending or has failed.
	behind string
	// attempted is set if manifests is a failed revision's, for want of a deployed one.
	attempted bool
	// readOnly says why the records allow no repair.
	readOnly    string
	uninstalled bool

	deployed record // zero if none is
	// flux is the HelmRelease that the objects' labels name, if any.
	flux releaseID
}

// newRelease interprets a release's records, which are sorted by revision. previous may be nil.
func newRelease(records []record, previous *release) *release {
	newest := records[len(records)-1]
	r := &release{
		id: newest.release, storage: newest.storage, versions: versionsOf(records),
		namespace: newest.namespace, manifests: &manifest.Snapshot{},
	}
	if previous == nil {
		previous = &release{}
	}
	current, newer := split(records)
	switch {
	case newest.status == uninstalled:
		r.uninstalled, r.uncovered = true, "it is uninstalled"
		return r
	case newest.status == uninstalling:
		r.uncovered = "Helm is uninstalling it"
		return r
	case current != nil:
		r.deploy(*current, previous)
	case newest.status.isPending() && previous.deployed.status == deployed &&
		previous.deployed.revision < newest.revision:
		// An upgrade or a rollback supersedes the old record just before it marks the new one deployed.
		r.deploy(previous.deployed, previous)
		r.readOnly = fmt.Sprintf("Helm is replacing revision %d", previous.deployed.revision)
	case slices.ContainsFunc(newer, record.hasFailed):
		r.attempt(newer, previous)
		return r
	default:
		r.uncovered = fmt.Sprintf("no revision is deployed, and revision %d has the status %s",
			newest.revision, newest.status)
		r.upcoming = &manifest.Snapshot{Revision: strconv.Itoa(newest.revision)}
		return r
	}
	r.addUpcoming(newer[max(0, len(newer)-maxUpcoming):])
	r.readUnmanaged()
	return r
}

// split returns the newest deployed record, if any, and the records after it. An uninstall ends all that came before.
func split(records []record) (current *record, newer []record) {
	for i, r := range slices.Backward(records) {
		switch r.status {
		case deployed:
			return &r, records[i+1:]
		case uninstalling, uninstalled:
			return nil, records[i+1:]
		}
	}
	return nil, records
}

// attempt is for a release with no deployed revision, as after a failed install or rollback. Its
// objects may well be live, so the newest revision that failed stands in, and nothing is written.
func (r *release) attempt(records []record, previous *release) {
	last := len(records) - 1
	for !records[last].hasFailed() {
		last--
	}
	r.deploy(records[last], previous)
	r.addUpcoming(records[last+1:])
	if r.upcoming == nil {
		r.upcoming = &manifest.Snapshot{Revision: r.manifests.Revision} // so an object that Helm never made is no edit
	}
	r.attempted = true
	r.readOnly = fmt.Sprintf("revision %d has failed, and none is deployed", r.deployed.revision)
	r.behind = r.readOnly
}

func (r *release) deploy(current record, previous *release) {
	r.deployed, r.namespace = current, current.namespace
	var next manifest.Snapshot
	switch {
	case current.err != nil && previous.deployed.revision > 0:
		r.namespace = previous.namespace // the last good objects stay
		fallthrough
	case current.err != nil:
		next.Errors = []*manifest.Error{r.id.failure(ReasonRecord, current.err)}
	default:
		next = *current.manifest()
	}
	next.Revision = strconv.Itoa(current.revision)
	if len(next.Errors) > 0 {
		r.readOnly = "its record cannot be read in full"
	}
	r.manifests = next.After(previous.manifests)
	if len(next.Errors) == 0 {
		current.manifest().Objects = r.manifests.Objects // so that what has not changed is held once
	}
	r.flux = fluxOwner(r.manifests)
}

func (r *release) addUpcoming(newer []record) {
	if len(newer) == 0 {
		return
	}
	newest := newer[len(newer)-1]
	r.upcoming = &manifest.Snapshot{Revision: strconv.Itoa(newest.revision)}
	r.behind = fmt.Sprintf("revision %d has the status %s", newest.revision, newest.status)
	var failures []*manifest.Error
	for _, next := range newer {
		err := next.err
		if err == nil {
			parsed := next.manifest()
			r.upcoming.Objects = append(r.upcoming.Objects, parsed.Objects...)
			if len(parsed.Errors) > 0 {
				err = fmt.Errorf("revision %d, line %d: %w", next.revision,
					parsed.Errors[0].Source.Line, errors.Unwrap(parsed.Errors[0]))
			}
		}
		if err != nil {
			failures = append(failures, r.id.failure(ReasonRecord, err))
			r.readOnly = fmt.Sprintf("revision %d may be partly deployed, and cannot be read", next.revision)
		}
	}
	r.manifests = withErrors(r.manifests, failures...)
}

func (id releaseID) failure(reason string, err error) *manifest.Error {
	return &manifest.Error{Source: manifest.Source{File: id.application()}, Reason: reason, Err: err}
}

func withErrors(s *manifest.Snapshot, more ...*manifest.Error) *manifest.Snapshot {
	if len(more) == 0 {
		return s
	}
	failed := *s
	failed.Errors = slices.Concat(s.Errors, more)
	return &failed
}
