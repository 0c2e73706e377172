package repair

import (
	"context"
	"errors"
	"time"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// protectionState is a protection that has yet to be stored on its object.
type protectionState struct {
	wanted fields.Protection
	since  time.Time
	// lastWrittenFromRV is the version that the last write started from.
	lastWrittenFromRV string
	retry             retryState
	// err is why the last attempt failed, and refused is set if another is no use.
	err     error
	refused bool
}

// dueProtection returns the target on which to store a protection now, if any. A pause does
// not hold that back, since it repairs nothing. It is called with mu held, and sends no request.
func (c *Controller) dueProtection(id object.ID, now time.Time) *remediate.Target {
	o := c.objects[id]
	if o == nil {
		return nil
	}
	wanted, differs, urgent := o.edits.ToStore()
	if !differs {
		o.protection = nil
		return nil
	}
	v, ok := c.Engine.Verdict(id)
	if !ok || c.DryRun || v.Manifest == nil || !v.Input.Live.SameContent(o.latest) {
		return nil
	}
	t := c.target(o, v)
	if rules.CheckSet(v.Input.Live, c.Set) != nil || t.ReadOnly() != "" {
		return nil
	}
	if o.protection == nil || !o.protection.wanted.Equal(wanted) {
		o.protection = &protectionState{wanted: wanted, since: now}
	}
	p := o.protection
	wait := p.retry.retryAt.Sub(now)
	if !urgent {
		wait = max(wait, p.since.Add(c.Grace).Sub(now))
	}
	if !v.Current {
		wait = max(wait, firstRetry)
	}
	switch {
	case p.refused || v.Input.Live.ResourceVersion == p.lastWrittenFromRV:
		return nil
	case wait > 0:
		c.decideQueue.AddAfter(id, wait)
		return nil
	}
	return &t
}

// storeProtection keeps on an object what protects its fields, for a restart and for the other replicas.
func (c *Controller) storeProtection(ctx context.Context, id object.ID) {
	c.mu.Lock()
	t := c.dueProtection(id, time.Now())
	if t == nil {
		c.mu.Unlock()
		return
	}
	p := c.objects[id].protection
	c.mu.Unlock()

	err := c.Writer.Protect(ctx, *t, p.wanted)
	if ctx.Err() != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.decideQueue.Add(id)
	switch {
	case err == nil:
		p.lastWrittenFromRV, p.err = t.Input.Live.ResourceVersion, nil
	case errors.Is(err, remediate.ErrChanged):
		p.retry.postpone(err.Error(), time.Now())
	default:
		c.Log.Warn(protectionFailure, "object", id.String(), "error", err)
		p.err, p.refused = err, !remediate.Retryable(err)
		p.retry.fail(err.Error(), time.Now())
	}
}

const protectionFailure = "cannot record on the object which fields are protected, so a restart may forget that"
