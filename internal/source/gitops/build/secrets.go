package build

import (
	"errors"
	"slices"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/pkg/manifest"
)

// MarkSensitive notes what in an object came from Secrets.
func (r *Result) MarkSensitive(o *manifest.Object, s Sensitive) {
	if len(s.Fields) > 0 {
		id := o.IDIn("")
		r.Sensitive[id] = r.Sensitive[id].union(s)
	}
}

func (s Sensitive) union(other Sensitive) Sensitive {
	fields, secrets := slices.Concat(s.Fields, other.Fields), slices.Concat(s.Secrets, other.Secrets)
	slices.SortFunc(fields, slices.Compare)
	slices.Sort(secrets)
	return Sensitive{Fields: slices.CompactFunc(fields, slices.Equal), Secrets: slices.Compact(secrets)}
}

// HideSecrets marks each field that contains one of the secrets. It then leaves
// out the objects whose name came from a Secret, since every report shows names.
func (r *Result) HideSecrets(secrets []string) {
	const reason = "its name or namespace comes from a Secret"
	if secret.Contains(r.Namespace, secrets) {
		r.Manifests.Objects, r.Manifests.Skipped, r.Namespace = nil, nil, ""
		r.Uncover("its namespace comes from a Secret, which a report must not show")
	}
	r.Manifests.Objects = slices.DeleteFunc(r.Manifests.Objects, func(o *manifest.Object) bool {
		r.MarkSensitive(o, Sensitive{Fields: secret.Find(o.JSON(), secrets), Secrets: secrets})
		fields := r.Sensitive[o.IDIn("")].Fields
		if !secret.Overlaps(fields, "metadata", "name") && !secret.Overlaps(fields, "metadata", "namespace") {
			return false
		}
		skipped := manifest.Skipped{Source: o.Source, Reason: reason, Unread: true}
		r.Manifests.Skipped = append(r.Manifests.Skipped, skipped)
		r.Uncover("the %s at %s is left out: %s", o.Kind, o.Source, reason)
		return true
	})
}

func (r *Result) redact(secrets []string) {
	if len(secrets) == 0 {
		return
	}
	for i, err := range r.Manifests.Errors {
		redacted := errors.New(secret.Redact(err.Err.Error(), secrets))
		r.Manifests.Errors[i] = &manifest.Error{Source: err.Source, Reason: err.Reason, Err: redacted}
	}
	for i, u := range r.Uncovered {
		r.Uncovered[i].Reason = secret.Redact(u.Reason, secrets)
	}
}
