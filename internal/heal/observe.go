package heal

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/engine"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// memory is what is kept of every object. At rest, both are the version that the informer holds anyway.
type memory struct {
	latest *object.Live
	// former is the last version that was in sync and wholly its deployer's.
	former *object.Live
}

// bar keeps the mode Edits off a path for as long as that stays drifted.
type bar struct {
	path   fieldpath.Path
	reason string
}

// observe takes note of what only shows between one verdict and the next. The queue would merge them.
func (h *Healer) observe(change report.Change) {
	if change.After == nil {
		h.forget(change.Before.ID())
		return
	}
	id := change.After.ID()
	v, _ := h.Engine.Verdict(id)
	live := v.Input.Live

	h.mu.Lock()
	defer h.mu.Unlock()
	m, known := h.memories[id]
	if !known {
		h.pauses.Follow(id)
	}
	switch change.After.State {
	case report.InSync:
		if live != nil && !slices.ContainsFunc(live.Managers, isRepair) {
			m.former = live
		}
		if c := h.charts[id]; c != nil {
			c.bars, c.noticed = nil, nil
		}
	case report.Drifted:
		if h.Mode == Edits && change.Before != change.After {
			h.updateBars(h.chart(id), v, change.New, m.latest)
		}
	}
	m.latest = live
	h.memories[id] = m
	h.triage.Add(id)
}

func (h *Healer) forget(id object.ID) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if _, known := h.memories[id]; known {
		h.pauses.Unfollow(id)
	}
	delete(h.memories, id)
	delete(h.charts, id)
}

func isRepair(m object.Manager) bool { return m.Name == remediate.RepairManager }

func (h *Healer) updateBars(c *chart, v engine.Verdict, fresh []report.Field, before *object.Live) {
	c.bars = slices.DeleteFunc(c.bars, func(b bar) bool {
		return !slices.ContainsFunc(v.Result.Findings, func(f compare.Finding) bool { return overlap(f.Path, b.path) })
	})
	stranger := h.stranger(before, v.Input.Live)
	for i, f := range v.Result.Findings {
		isFresh := slices.ContainsFunc(fresh, func(field report.Field) bool { return field.Path == f.Path.String() })
		switch {
		case !isFresh || f.Manager == remediate.RepairManager || c.barred(f.Path) != "":
		case f.Class == compare.Deployer || f.Class == compare.Nobody && v.Origins[i] == engine.ByDeployer:
			c.bars = append(c.bars, bar{f.Path, "a release had changed it before this edit, and the manifest's value would undo that too"})
		case f.Class == compare.Nobody && v.Origins[i] == engine.ByHand && stranger != "":
			c.bars = append(c.bars, bar{f.Path, "it came with a write by " + stranger + ", which is not listed as a person"})
		}
	}
}

// stranger names an unlisted manager that gained a field or a newer time from one version to the next.
func (h *Healer) stranger(before, after *object.Live) string {
	if before == nil || after == nil {
		return ""
	}
	for _, m := range after.Managers {
		idle := slices.ContainsFunc(before.Managers, func(was object.Manager) bool {
			return was.Name == m.Name && was.Unix >= m.Unix && len(was.Fields.Value()) >= len(m.Fields.Value())
		})
		if !idle && h.Engine.Comparator().Classify(m) == compare.Unlisted {
			return m.Name
		}
	}
	return ""
}

// overlap reports whether one path is the other, or leads to it.
func overlap(a, b fieldpath.Path) bool {
	shared := min(len(a), len(b))
	return a[:shared].Equals(b[:shared])
}
