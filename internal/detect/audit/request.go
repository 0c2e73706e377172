// Package audit learns who made a write from the API server's audit log.
//
// At the level Metadata the log says who wrote to which object, when and with which
// field manager, but not what. So a user is named only if every request that could
// have made a change is that user's. The log is assumed to hold all writes to the object.
package audit

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// User is who made a request. The zero value means that nobody can be named.
type User struct {
	// Name is the user as whom the request ran, and Impersonator who acted as that user.
	Name, Impersonator string
}

// target names an object as the log does. The name is empty for a whole collection.
type target struct{ group, resource, namespace, name string }

func (t target) collection() target {
	t.name = ""
	return t
}

type operation uint8

const (
	update operation = iota
	create
	remove
)

// request is a write that succeeded.
type request struct {
	id        string
	target    target
	operation operation
	user      User
	// manager is empty if the log does not tell.
	manager    string
	scale      bool
	start, end time.Time
	// final is set for a deletion that left nothing to wait for.
	final bool
}

// event is the part of an audit.k8s.io/v1 Event that a request needs.
type event struct {
	AuditID    string `json:"auditID"`
	Stage      string `json:"stage"`
	Verb       string `json:"verb"`
	RequestURI string `json:"requestURI"`
	UserAgent  string `json:"userAgent"`
	User       struct {
		Username string `json:"username"`
	} `json:"user"`
	ImpersonatedUser struct {
		Username string `json:"username"`
	} `json:"impersonatedUser"`
	ObjectRef struct {
		APIGroup    string `json:"apiGroup"`
		Resource    string `json:"resource"`
		Subresource string `json:"subresource"`
		Namespace   string `json:"namespace"`
		Name        string `json:"name"`
	} `json:"objectRef"`
	ResponseStatus struct {
		Status string `json:"status"`
		Code   int    `json:"code"`
	} `json:"responseStatus"`
	RequestObject deleteOptions `json:"requestObject"`
	Received      time.Time     `json:"requestReceivedTimestamp"`
	Completed     time.Time     `json:"stageTimestamp"`
}

// deleteOptions reads a deletion's body, which is where kubectl asks for its dry run. Any other body leaves it zero.
type deleteOptions struct{ dryRun bool }

func (o *deleteOptions) UnmarshalJSON(body []byte) error {
	const longest = 1 << 10
	var options struct {
		Kind   string   `json:"kind"`
		DryRun []string `json:"dryRun"`
	}
	isOptions := len(body) < longest && unmarshal(body, &options) == nil && options.Kind == "DeleteOptions"
	o.dryRun = isOptions && len(options.DryRun) > 0
	return nil
}

func (e *event) valid() bool { return e.Stage != "" && e.Verb != "" && !e.Received.IsZero() }

// request returns the event's request, if it is a write that may have changed more than an object's status.
func (e *event) request() (request, bool) {
	ref := e.ObjectRef
	succeeded := e.Stage == "ResponseComplete" && e.ResponseStatus.Code/100 == 2
	if !succeeded || ref.Subresource == "status" || ref.Resource == "" {
		return request{}, false
	}
	r := request{
		id: e.AuditID, target: target{ref.APIGroup, ref.Resource, ref.Namespace, ref.Name},
		user:  User{Name: e.User.Username},
		scale: ref.Subresource == "scale", start: e.Received, end: slices.MaxFunc([]time.Time{e.Received, e.Completed},
			time.Time.Compare),
	}
	switch {
	case e.Verb == "delete", e.Verb == "deletecollection", e.Verb == "create" && ref.Subresource == "eviction":
		r.operation, r.final = remove, e.Verb == "delete" && e.ResponseStatus.Status == "Success"
	case !slices.Contains([]string{"create", "update", "patch"}, e.Verb),
		e.Verb == "create" && ref.Subresource != "", ref.Name == "":
		return request{}, false
	case e.ResponseStatus.Code == http.StatusCreated:
		r.operation = create
	}
	if r.target.group == "" && r.target.resource == "namespaces" {
		r.target.namespace = "" // the log puts a namespace inside itself
	}
	if as := e.ImpersonatedUser.Username; as != "" {
		r.user = User{Name: as, Impersonator: e.User.Username}
	}
	_, query, _ := strings.Cut(e.RequestURI, "?")
	parameters, _ := url.ParseQuery(query) // the server has read the same ones
	if e.RequestURI != "" {
		program, _, _ := strings.Cut(e.UserAgent, "/")
		r.manager = cmp.Or(parameters.Get("fieldManager"), program)
	}
	return r, !parameters.Has("dryRun") && !e.RequestObject.dryRun
}

// spans reports whether the request was under way during a second, which is as exact as the server's times are.
func (r *request) spans(second time.Time) bool {
	return r.start.Before(second.Add(time.Second)) && !r.end.Before(second)
}

func (r *request) mayBeOf(manager string) bool { return r.manager == "" || r.manager == manager }

// soleUser returns the user who made all of the requests, or nobody.
func soleUser(requests []*request) User {
	isAnothers := func(r *request) bool { return r.user != requests[0].user }
	if len(requests) == 0 || slices.ContainsFunc(requests, isAnothers) {
		return User{}
	}
	return requests[0].user
}

// deleter returns who deleted an object, given in order the deletions that succeeded.
// Nothing succeeds after a final one, so if all are final, all but the last were dry runs.
func deleter(deletions []*request) User {
	if len(deletions) > 0 && !slices.ContainsFunc(deletions, func(r *request) bool { return !r.final }) {
		last := deletions[len(deletions)-1]
		return soleUser(filter(deletions, func(r *request) bool { return !r.end.Before(last.start) }))
	}
	return soleUser(deletions)
}

func filter(requests []*request, keep func(*request) bool) (kept []*request) {
	for _, r := range requests {
		if keep(r) {
			kept = append(kept, r)
		}
	}
	return kept
}

// maxRequests bounds what is kept of one object.
const maxRequests = 256

// requests has the latest writes to one object, in the order of their start.
type requests struct {
	all []*request
	// dropped is the end of the latest one that had no room.
	dropped time.Time
}

// add takes requests in any order, and one that is in two logs only once.
func (rs *requests) add(r request) {
	i, _ := slices.BinarySearchFunc(rs.all, r.start, func(other *request, start time.Time) int {
		return other.start.Compare(start)
	})
	for _, other := range rs.all[i:] {
		if *other == r {
			return
		}
	}
	rs.all = slices.Insert(rs.all, i, &r)
	if len(rs.all) > maxRequests {
		rs.dropped = slices.MaxFunc([]time.Time{rs.dropped, rs.all[0].end}, time.Time.Compare)
		rs.all = slices.Delete(rs.all, 0, 1)
	}
}
