package remediate

import (
	"context"
	"slices"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/compare"
)

// maxGroups bounds the dry runs that finding the refused part of one write may cost.
const maxGroups = 16

// Refusals asks the server, by dry runs, which groups of findings it would refuse
// to have undone. It returns an element for each group: the refusal, or nil. The
// groups with nil can be undone together.
func (w *Writer) Refusals(ctx context.Context, t Target, groups [][]compare.Finding) ([]error, error) {
	return w.refusals(ctx, t, groups, RepairManager)
}

func (w *Writer) refusals(ctx context.Context, t Target, groups [][]compare.Finding, manager string) ([]error, error) {
	try := func(findings []compare.Finding) error {
		resizes, findings := splitResizes(t, findings)
		if len(resizes) > 0 {
			if _, err := w.tryResize(ctx, t, resizes); err != nil || len(findings) == 0 {
				return err
			}
		}
		op, err := w.begin(t, findings, manager)
		if err != nil {
			return err
		}
		return op.dryRunPatch(ctx)
	}
	switch err := try(slices.Concat(groups...)); {
	case err != nil && !refused(err):
		return nil, err
	case err == nil || len(groups) == 1 || len(groups) > maxGroups:
		return slices.Repeat([]error{err}, len(groups)), nil
	}

	refusals := make([]error, len(groups))
	var accepted []compare.Finding
	// The second round is for a group that is valid only together with a later one.
	for round := range 2 {
		for i, group := range groups {
			if round > 0 && (refusals[i] == nil || accepted == nil) {
				continue
			}
			together := slices.Concat(accepted, group)
			refusals[i] = try(together)
			if refusals[i] == nil {
				accepted = together
			} else if !refused(refusals[i]) {
				return nil, refusals[i]
			}
		}
	}
	return refusals, nil
}

// Sections groups findings by the part of the object that they are in, such as
// .spec.template, .metadata.labels or .data. Within a part, one field may need another.
func Sections(findings []compare.Finding) [][]compare.Finding {
	var sections [][]compare.Finding
	positions := map[string]int{}
	for _, f := range findings {
		part := f.Path[:1]
		if name := fields.LastName(part); len(f.Path) > 1 && (name == "spec" || name == "metadata") {
			part = f.Path[:2]
		}
		i, ok := positions[part.String()]
		if !ok {
			i, positions[part.String()], sections = len(sections), len(sections), append(sections, nil)
		}
		sections[i] = append(sections[i], f)
	}
	return sections
}

// withoutRefusedEdits returns the findings that the server would let Apply undo.
// It returns none if a change of the manifest is refused: that is deployed whole or not at all.
func (w *Writer) withoutRefusedEdits(ctx context.Context, t Target) (rest []compare.Finding) {
	if !slices.ContainsFunc(t.Result.Findings, rules.IsEdit) {
		return nil
	}
	sections := Sections(t.Result.Findings)
	refusals, err := w.refusals(ctx, t, sections, ApplyManager)
	if err != nil {
		return nil // the caller reports the first refusal
	}
	for i, findings := range sections {
		if refusals[i] == nil {
			rest = append(rest, findings...)
		} else if slices.ContainsFunc(findings, func(f compare.Finding) bool { return !rules.IsEdit(f) }) {
			return nil
		}
	}
	if len(rest) == len(t.Result.Findings) {
		return nil
	}
	return rest
}
