package build

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/worker"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Result is an application as its controller would build it.
type Result struct {
	Manifests *manifest.Snapshot
	// Namespace is for objects that name none.
	Namespace string
	Rules     []compare.Rule
	// Sensitive is keyed by each object's ID as it is written.
	Sensitive map[object.ID]Sensitive
	// Secrets are the variables that came from Secrets, by name.
	Secrets map[string]string
	// Secondary has the objects for source.Policy.Secondary, by their IDs as they are written.
	Secondary []object.ID
	// Uncovered has a reason for each part that could not be followed.
	Uncovered []Uncovered
	// VariablesChanged is when the live objects that it takes variables from were last written.
	VariablesChanged time.Time
	// Pending is set if there is no result yet.
	Pending bool
}

// ErrPending fails a build whose input is on its way. The build is repeated when that has come.
var ErrPending = errors.New("its input has not come yet")

// IsTransient reports whether the machine caused an error, so that the same input may build later.
func IsTransient(err *manifest.Error) bool {
	return errors.Is(err, worker.ErrUnavailable) || errors.Is(err, syscall.ENOSPC)
}

// Uncovered is the error for what driftd does not follow, though nothing is wrong with it.
type Uncovered struct {
	Reason string
	// Flag is the one that would cover it, if any would.
	Flag string
}

func (u *Uncovered) Error() string { return u.Reason }

// Uncoveredf returns an Uncovered that no flag would cover.
func Uncoveredf(format string, args ...any) error {
	return &Uncovered{Reason: fmt.Sprintf(format, args...)}
}

// NewResult returns a Result with no objects.
func NewResult(namespace string) *Result {
	return &Result{
		Manifests: &manifest.Snapshot{}, Namespace: namespace,
		Sensitive: map[object.ID]Sensitive{}, Secrets: map[string]string{},
	}
}

// Add takes in objects, with their errors. What kustomize was not allowed to build counts as uncovered.
func (r *Result) Add(s *manifest.Snapshot) {
	r.Manifests.Objects = append(r.Manifests.Objects, s.Objects...)
	r.Manifests.Skipped = append(r.Manifests.Skipped, s.Skipped...)
	for _, skipped := range s.Skipped {
		if skipped.Unread {
			r.Uncover("the object at %s is left out: %s", skipped.Source, skipped.Reason)
		}
	}
	for _, err := range s.Errors {
		if errors.Is(err, manifest.ErrNotBuilt) {
			// The advice after the colon is for those who build a folder by hand.
			cause, _, _ := strings.Cut(err.Err.Error(), ": ")
			r.Uncover("%s (%s)", cause, err.Source)
		} else {
			r.Manifests.Errors = append(r.Manifests.Errors, err)
		}
	}
}

// Fail records an error, or an Uncovered. An error with no source of its own gets that of d.
func (r *Result) Fail(d *Declared, err error) {
	if errors.Is(err, ErrPending) {
		r.Pending = true
	} else if uncovered, ok := errors.AsType[*Uncovered](err); ok {
		r.uncover(*uncovered)
	} else if located, ok := errors.AsType[*manifest.Error](err); ok {
		r.Manifests.Errors = append(r.Manifests.Errors, located)
	} else if err != nil {
		r.Manifests.Errors = append(r.Manifests.Errors, d.Errorf(ReasonInvalid, "", "%w", err))
	}
}

// Uncover records a part that no flag would cover.
func (r *Result) Uncover(format string, args ...any) {
	r.uncover(Uncovered{Reason: fmt.Sprintf(format, args...)})
}

func (r *Result) uncover(u Uncovered) {
	if !slices.Contains(r.Uncovered, u) {
		r.Uncovered = append(r.Uncovered, u)
	}
}

// Policy returns as much of the application's policy as the build decides.
func (r *Result) Policy() *source.Policy {
	policy := &source.Policy{
		Namespace: r.Namespace, Rank: source.RankBuild, Rules: r.Rules, Secrets: r.Secrets,
		Secondary: sets.New[*manifest.Object](), Sensitive: map[*manifest.Object][][]string{},
	}
	for _, o := range r.Manifests.Objects {
		id := o.IDIn("")
		if slices.Contains(r.Secondary, id) {
			policy.Secondary.Insert(o)
		}
		if fields := r.Sensitive[id].Fields; len(fields) > 0 {
			policy.Sensitive[o] = fields
		}
	}
	return policy
}

// Application returns the result as a source publishes it.
func (r *Result) Application(name string, policy *source.Policy) *source.Application {
	a := &source.Application{Name: name, Manifests: r.Manifests, Policy: policy}
	var reasons []string
	for _, u := range r.Uncovered {
		reasons, a.Flag = append(reasons, u.Reason), cmp.Or(a.Flag, u.Flag)
	}
	a.Uncovered = phrase.Join(reasons, "; ", 3)
	return a
}

// Ignore adds a rule for fields of one of the result's objects. No steps mean the whole object.
func (r *Result) Ignore(o *manifest.Object, fields [][]string, reason, at string) {
	if len(fields) == 0 {
		return
	}
	id := o.IDIn(r.Namespace)
	rule := compare.Rule{Group: cmp.Or(id.Group, "core"), Kind: id.Kind, Name: id.Name, Reason: reason, Source: at}
	if !slices.ContainsFunc(fields, func(steps []string) bool { return len(steps) == 0 }) {
		rule.Fields = fields
	}
	// A rule with a namespace misses a cluster-scoped object, so it gets one only to tell namesakes apart.
	if slices.ContainsFunc(r.Manifests.Objects, func(other *manifest.Object) bool {
		return other != o && other.Kind == o.Kind && other.Name == o.Name
	}) {
		rule.Namespace = id.Namespace
	}
	r.Rules = append(r.Rules, rule)
}

// UncoverErrors returns a copy in which each error with one of these reasons only leaves the application uncovered.
func (r *Result) UncoverErrors(prefix string, reasons ...string) *Result {
	next, manifests := *r, *r.Manifests
	next.Manifests, next.Uncovered, manifests.Errors = &manifests, slices.Clone(r.Uncovered), nil
	for _, err := range r.Manifests.Errors {
		if slices.Contains(reasons, err.Reason) {
			next.Uncover("%s%v", prefix, err)
		} else {
			manifests.Errors = append(manifests.Errors, err)
		}
	}
	return &next
}

// After returns r as the successor of previous, which may be nil. If r has
// errors, previous's objects stay in force, with the settings for comparing them.
func (r *Result) After(previous *Result) *Result {
	if previous == nil {
		return r
	}
	next := *r
	next.Manifests, next.Sensitive = r.Manifests.After(previous.Manifests), maps.Clone(r.Sensitive)
	failed := len(r.Manifests.Errors) > 0
	if failed && len(previous.Manifests.Objects) > 0 {
		next.Namespace, next.Rules = previous.Namespace, previous.Rules
		next.Secrets, next.Secondary = previous.Secrets, previous.Secondary
	}
	// A live object keeps a Secret's old value until it is deployed again, so a field stays masked.
	for _, o := range next.Manifests.Objects {
		old := previous.Sensitive[o.IDIn("")]
		if !failed {
			old.Secrets = nil
		}
		next.MarkSensitive(o, old)
	}
	return &next
}
