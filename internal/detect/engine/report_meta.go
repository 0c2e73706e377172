package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// reportMeta is the part of the report that the planner knows. It is replaced, never modified.
type reportMeta struct {
	// complete is set once the planner has made all the records that it can.
	complete     bool
	revision     string
	loadedAt     time.Time
	errors       []report.Error
	skipped      []report.Skipped
	notes        []string
	applications []report.Application
	kinds        []*kind
	// readingSince has the applications that their sources are slow to read again.
	readingSince map[string]time.Time
	// discoveryError is set while the kinds and schemas in use are older ones.
	discoveryError *report.Error
}

func newReportMeta(snapshot *source.Snapshot, kinds []*kind, known *secret.Known) reportMeta {
	meta := reportMeta{
		complete: !snapshot.Pending, revision: snapshot.Revision(), notes: slices.Clone(snapshot.Notes), kinds: kinds,
	}
	meta.readingSince = map[string]time.Time{}
	meta.addErrors("", snapshot.Errors)
	for _, a := range snapshot.Applications {
		meta.addErrors(a.Name, a.Manifests.Errors)
		for _, s := range a.Manifests.Skipped {
			skipped := report.Skipped{Source: s.Source.String(), Reason: s.Reason, Application: a.Name, Empty: s.Empty}
			if m := s.Object; m != nil {
				id := object.ID{Kind: m.Kind, Namespace: m.Namespace, Name: m.Name}
				skipped.Object = strings.TrimRight(id.String(), "/ ")
			}
			meta.skipped = append(meta.skipped, skipped)
		}
		if !a.ReadingSince.IsZero() {
			meta.readingSince[a.Name] = a.ReadingSince
		}
		if a.Name != "" {
			meta.applications = append(meta.applications, describeApplication(known, a))
		}
	}
	slices.SortFunc(meta.applications, func(a, b report.Application) int { return cmp.Compare(a.Name, b.Name) })
	for _, k := range kinds {
		if k.Err == nil && k.Schema == nil {
			meta.notes = append(meta.notes, fmt.Sprintf(
				"The API server publishes no schema for %s, so its defaults and list keys are not known.",
				k.gvk.GroupKind()))
		}
	}
	return meta
}

// DescribeSources returns a report with a snapshot's notes, errors and applications, and with no object.
func DescribeSources(snapshot *source.Snapshot, known *secret.Known) *report.Report {
	meta := newReportMeta(snapshot, nil, known)
	return &report.Report{Notes: meta.notes, Errors: meta.errors, Applications: meta.applications}
}

func (m *reportMeta) addErrors(application string, errs []*manifest.Error) {
	for _, err := range errs {
		m.errors = append(m.errors, report.Error{
			Reason: err.Reason, Message: err.Err.Error(), Source: err.Source.String(), Application: application,
		})
	}
}

func describeApplication(known *secret.Known, a *source.Application) report.Application {
	described := report.Application{
		Name: a.Name, State: report.Covered, Revision: a.Manifests.Revision, Behind: known.Text(a.Behind),
	}
	switch {
	case len(a.Manifests.Errors) > 0:
		described.State, described.Reason = report.Failed, a.Manifests.Errors[0].Err.Error()
	case a.Uncovered != "":
		described.State, described.Reason, described.Flag = report.Uncovered, a.Uncovered, a.Flag
	}
	return described
}
