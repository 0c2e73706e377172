package flux

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux/state"
	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/pkg/object"
)

// status has the fields of a Kustomization's status that driftd reads.
type status struct {
	LastAppliedRevision       string `json:"lastAppliedRevision"`
	LastAppliedOriginRevision string `json:"lastAppliedOriginRevision"`
	LastAttemptedRevision     string `json:"lastAttemptedRevision"`
	// History has the latest reconciliation first.
	History []struct {
		Outcome  string    `json:"lastReconciledStatus"`
		Time     time.Time `json:"lastReconciled"`
		Metadata struct {
			Revision string `json:"revision"`
		} `json:"metadata"`
	} `json:"history"`
	Inventory *struct {
		Entries []struct {
			ID string `json:"id"`
		} `json:"entries"`
	} `json:"inventory"`
}

// Observe is the build.Observer for a Kustomization.
func Observe(ctx context.Context, c *build.Context, live *object.Live) build.Status {
	// A source that cannot be read tells nothing. The builds that need it report that.
	source, _ := c.Live(ctx, specOf(live.Body).SourceRef.id(c.App.ID.Namespace))
	return statusOf(c.App.ID, live, source)
}

// statusOf reads a Kustomization and its source, which may be nil.
func statusOf(id object.ID, live, source *object.Live) build.Status {
	var own status
	_ = build.Decode(live.Status, &own) // a Kustomization that is new has none
	now, spec := state.Of(live), specOf(live.Body)
	s := build.Status{
		Revision: own.applied(now), Attempted: own.LastAttemptedRevision, Time: own.appliedAt(),
		Inventory: own.inventory(), Elsewhere: spec.KubeConfig != nil,
		Namespace: cmp.Or(spec.TargetNamespace, id.Namespace), Unapplied: unapplied(now), ReadOnly: now.Hold(id),
	}
	if commit := own.commitOf(s.Revision, spec.SourceRef.Kind); commit != "" {
		s.Commits = []string{commit}
	}
	newest := cmp.Or(own.LastAttemptedRevision, s.Revision)
	if source != nil {
		newest = cmp.Or(storage.ArtifactOf(source).Revision, newest)
		s.ReadOnly = cmp.Or(s.ReadOnly, state.Of(source).Stale(spec.SourceRef.id(id.Namespace)))
	}
	s.Deploying = now.Working() && (newest != s.Revision || s.Unapplied)
	if s.Deploying {
		s.DeployingRevision = cmp.Or(own.commitOf(s.Attempted, spec.SourceRef.Kind), s.Attempted)
	}
	s.Behind = behind(now, s, newest)
	if s.Behind != "" {
		s.ReadOnly = cmp.Or(s.ReadOnly, fmt.Sprintf("the Flux %s is about to apply %s", id, newest))
	}
	return s
}

const succeeded = "ReconciliationSucceeded"

// wasApplied reports whether Flux had applied every object by the time that a reconciliation failed for this reason.
func wasApplied(reason string) bool {
	return reason == "HealthCheckFailed" || reason == "HealthCheckCanceled" || reason == "PruneFailed"
}

var checkingHealth = regexp.MustCompile(`^Running health checks for revision (\S+)`)

// applied returns the revision that the cluster has. Flux moves lastAppliedRevision only once that is healthy.
func (s *status) applied(now state.State) string {
	ready, healthy := now.Ready(), now.Condition("Healthy")
	checking := checkingHealth.FindStringSubmatch(healthy.Message)
	switch {
	// Flux writes its conditions before the rest of its status.
	case ready.Message == "Applied revision: "+s.LastAttemptedRevision:
		return s.LastAttemptedRevision
	case ready.True():
		return s.LastAppliedRevision
	case wasApplied(ready.Reason):
		return s.LastAttemptedRevision
	case checking != nil:
		return checking[1]
	case len(s.History) == 0 && healthy.False() && now.Working(): // a retry, before Flux 2.7
		return s.LastAttemptedRevision
	}
	for _, past := range s.History {
		if wasApplied(past.Outcome) {
			return past.Metadata.Revision
		}
		if past.Outcome == succeeded {
			break
		}
	}
	return s.LastAppliedRevision
}

// appliedAt returns when Flux last applied every object, or the zero time if it keeps no history.
func (s *status) appliedAt() time.Time {
	for _, past := range s.History {
		if past.Outcome == succeeded || wasApplied(past.Outcome) {
			return past.Time
		}
	}
	return time.Time{}
}

// unapplied reports whether the spec has changed since Flux last applied it.
func unapplied(now state.State) bool {
	applied := max(now.ObservedGeneration, now.Condition("Healthy").ObservedGeneration)
	if ready := now.Ready(); ready.True() || wasApplied(ready.Reason) {
		// The condition counts first, as status.observedGeneration also moves during a suspension.
		applied = cmp.Or(ready.ObservedGeneration, applied)
	}
	if applied == 0 {
		return false
	}
	if now.Suspended {
		applied++ // the suspension is itself a change
	}
	return applied < now.Generation
}

// behind says why the newest revision, or the newest spec, is not what the cluster has.
func behind(now state.State, s build.Status, newest string) string {
	ready := now.Ready()
	switch {
	case ready.Reason == "PruneFailed":
		return ready.String()
	case newest == s.Revision && !s.Unapplied && s.Revision != "":
		return ""
	case now.Suspended:
		return cmp.Or(newest, "its first revision") + " is waiting: the Kustomization is suspended"
	case ready.False() && !wasApplied(ready.Reason):
		return ready.String()
	case newest != s.Revision:
		return newest + " is waiting"
	}
	return ""
}

var gitCommit = regexp.MustCompile(`(?:^|[:/])([0-9a-f]{40}|[0-9a-f]{64})$`)

// commitOf returns the git commit behind a revision, or "". An OCI or generated artifact may name it as its origin.
func (s *status) commitOf(revision, sourceKind string) string {
	if sourceKind != gitRepository {
		if revision != s.LastAppliedRevision {
			return ""
		}
		revision = s.LastAppliedOriginRevision
	}
	if match := gitCommit.FindStringSubmatch(revision); match != nil {
		return match[1]
	}
	return ""
}

// inventory reads entries such as NAMESPACE_NAME_GROUP_KIND. In a name, two underscores stand for a colon.
func (s *status) inventory() sets.Set[object.ID] {
	if s.Inventory == nil {
		return nil
	}
	ids := sets.New[object.ID]()
	for _, entry := range s.Inventory.Entries {
		parts := strings.Split(entry.ID, "_")
		if n := len(parts); n >= 4 {
			name := strings.ReplaceAll(strings.Join(parts[1:n-2], "_"), "__", ":")
			ids.Insert(object.ID{Namespace: parts[0], Name: name, Group: parts[n-2], Kind: parts[n-1]})
		}
	}
	return ids
}
