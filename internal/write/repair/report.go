package repair

import (
	"fmt"
	"slices"
	"time"

	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/write/pause"
)

const reasonPausesUnreadable = "PausesUnreadable" // the pauses cannot be read, so nothing is repaired

// Annotate adds to a report what is being done about each object, and all pauses.
func (c *Controller) Annotate(r *report.Report) {
	now := time.Now()
	pauses, errs := c.Pauses.List(now)
	for _, err := range errs {
		r.Errors = append(r.Errors, report.Error{
			Reason: reasonPausesUnreadable, Message: "repairs are held back: " + err.Error(),
		})
	}

	// Listing a pause that matches nothing gives its typo a chance of being noticed.
	matched := map[[2]string]bool{}
	c.mu.Lock()
	for i, o := range r.Objects {
		var note report.Remediation
		if state := c.objects[o.ID()]; state != nil {
			note = state.note()
		}
		if note.Suspended == paused {
			note = report.Remediation{Left: note.Left} // the pause itself is looked up afresh
		}
		if len(pauses) > 0 {
			matched[[2]string{c.pauseNamespace(o), pause.Key(o.Kind, o.Name)}] = true
			if p, _ := c.Pauses.Covering(o.ID(), now); p != nil && (!p.Broad() || o.State != report.InSync) {
				note.Suspended, note.Message, note.Until = paused, pauseMessage(*p), p.Until
			}
		}
		if note.Message != "" || len(note.Left) > 0 {
			annotated := *o
			annotated.Remediation, r.Objects[i] = &note, &annotated
		}
	}
	if c.ready && c.overwrites.tooMany {
		r.Notes = append(r.Notes, "all repairs are suspended: "+c.overwrites.message())
	}
	c.mu.Unlock()

	for _, p := range pauses {
		if p.Broad() {
			r.Notes = append(r.Notes, c.describe(p))
		} else if !matched[[2]string{p.Namespace, p.Key}] {
			r.Notes = append(r.Notes, fmt.Sprintf("the pause %q in ConfigMap %s/%s matches no declared object",
				p.Key, p.Namespace, pause.ConfigMap))
		}
	}
}

func (o *objectState) note() (note report.Remediation) {
	if o.assessment != nil && o.repair != nil && o.repair.note != nil {
		note = *o.repair.note
	}
	if p := o.protection; p != nil && p.err != nil && len(p.wanted) > 0 {
		note.Left = append(slices.Clip(note.Left), report.Left{Reason: protectionFailure + ": " + p.err.Error()})
	}
	return note
}

// pauseNamespace returns the namespace that holds an object's own pause.
func (c *Controller) pauseNamespace(o *report.Object) string {
	if o.Namespace == "" {
		return c.OwnNamespace
	}
	return o.Namespace
}

func pauseMessage(p pause.Pause) string {
	if p.Broad() {
		return fmt.Sprintf("paused (%s) %s", p.Key, p)
	}
	return "paused " + p.String()
}

func (c *Controller) describe(p pause.Pause) string {
	switch {
	case p.Key == pause.All && p.Namespace == c.OwnNamespace:
		return "all repairs are paused " + p.String()
	case p.Broad():
		return fmt.Sprintf("repairs in the namespace %s are paused %s", p.Namespace, p)
	}
	return fmt.Sprintf("repairs of %s in the namespace %s are paused %s", p.Key, p.Namespace, p)
}

// logSuspensions logs each reason to hold many repairs back that is not in logged, and returns what to pass next time.
func (c *Controller) logSuspensions(logged map[string]bool) map[string]bool {
	pauses, errs := c.Pauses.List(time.Now())
	standing := map[string]bool{}
	for _, p := range pauses {
		line := c.describe(p)
		standing[line] = true
		if !logged[line] {
			c.Log.Info(line)
		}
	}
	for _, err := range errs {
		standing[err.Error()] = true
		if !logged[err.Error()] {
			c.Log.Error("repairs are held back: "+err.Error(), "reason", reasonPausesUnreadable)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	standing[tooMany] = c.ready && c.overwrites.tooMany
	if standing[tooMany] && !logged[tooMany] {
		c.Log.Warn("all repairs are suspended: "+c.overwrites.message(), "reason", tooMany)
	}
	return standing
}
