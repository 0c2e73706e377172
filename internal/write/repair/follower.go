package repair

import (
	"slices"
	"time"

	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/pkg/object"
)

// leadersHeadStart is how much earlier than this replica the leader may have seen an edit.
const leadersHeadStart = time.Second

// repairedByLeader tells a follower whether a change is the leader's repair, and which paths that restored.
// `driftd undo` writes just as a repair does, so the write must also be one that was due.
func (c *Controller) repairedByLeader(change report.Change) (paths []string, repaired bool) {
	if change.Before == nil || change.After == nil || change.Live == nil || change.Write != nil || change.Redeclared {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	id, now := change.Before.ID(), time.Now()
	o := c.objects[id]
	if c.writeQueue != nil || c.DryRun || c.overwrites.tooMany || o == nil || o.assessment == nil {
		return nil, false
	}
	j, _ := c.plan(o, o.assessment.verdict, now)
	pause, _ := c.Pauses.Covering(id, now)
	switch {
	case j == nil || pause != nil || now.Sub(change.Before.Since) < c.Grace-leadersHeadStart:
		return nil, false
	case j.action == create: // a repair creates an object as apply does
		return nil, hasEntry(change.Live, knowntools.ApplyManager)
	case !hasEntry(change.Live, knowntools.RepairManager) && !hasEntry(o.latest, knowntools.RepairManager):
		return nil, false
	}
	paths = slices.DeleteFunc(j.paths(), func(path string) bool {
		return slices.ContainsFunc(change.After.Fields, func(f report.Field) bool { return f.Path == path })
	})
	return paths, len(paths) > 0 && change.After.State != report.Unknown
}

func hasEntry(live *object.Live, manager string) bool {
	return live != nil && slices.ContainsFunc(live.Managers, func(m object.Manager) bool { return m.Name == manager })
}
