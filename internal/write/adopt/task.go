package adopt

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/driftd/driftd/pkg/compare"
)

// task is some findings of one object, which are adopted together or not at all.
type task struct {
	*Drifted
	key      identity
	findings []compare.Finding
	// tried counts the methods that have failed, and failure says why.
	tried   int
	failure error
	// file is the one that the present method edits.
	file string
}

// method is one way to write a change. It returns the file that it edited, errUnfit if it applies to none
// of the change's findings, or errPartlyFit if it may apply to only some.
type method func(*workspace) (file string, err error)

var (
	errUnfit = errors.New("something other than its own file and overlay sets it, " +
		"such as a patch, a replacement or a generator")
	errPartlyFit = errors.New("its findings belong in different places")
	errNoEffect  = errors.New("the manifests would still differ after the edit: a later step of the build sets it")
)

// runTasks takes the tasks in rounds, each with one task for an object, since a round costs a load of all sources.
func (p *Plan) runTasks(ctx context.Context, queue []*task) error {
	for len(queue) > 0 {
		var round, later []*task
		busy := map[identity]bool{}
		for _, t := range queue {
			if busy[t.key] {
				later = append(later, t)
			} else {
				round, busy[t.key] = append(round, t), true
			}
		}
		again, err := p.attempt(ctx, round)
		if err != nil {
			return err
		}
		queue = append(again, later...)
	}
	return nil
}

// attempt makes each task's next edit, and keeps them if all are right. It returns the tasks that remain.
func (p *Plan) attempt(ctx context.Context, tasks []*task) (again []*task, err error) {
	w := p.newWorkspace(p.edited)
	w.defersLists = len(tasks) > 1 // halving ends at single tasks, each of which gets its own error
	var edited []*task
	for _, t := range tasks {
		if p.declared.resolves(p, t) { // as when one entry of `images` serves two objects
			p.finish(t, nil)
		} else if err := p.edit(w, t); err != nil {
			again = append(again, p.refuseOrHalve(t, err)...)
		} else {
			edited = append(edited, t)
		}
	}
	if len(edited) == 0 {
		return again, nil
	}
	result, harm := w.result()
	var next *declarations
	if harm == nil {
		next, err = p.load(ctx, result)
		if err != nil {
			return nil, err
		}
		harm = p.harm(p.declared, next)
	}
	if harm != nil && len(edited) > 1 {
		// Halving finds the task that is to blame.
		for half := range slices.Chunk(edited, (len(edited)+1)/2) {
			rest, err := p.attempt(ctx, half)
			if err != nil {
				return nil, err
			}
			again = append(again, rest...)
		}
		return again, nil
	}
	allRight := true
	for _, t := range edited {
		if harm != nil || !next.resolves(p, t) {
			t.tried, allRight = t.tried+1, false
			if !errors.Is(t.failure, errNoEffect) { // that says more than the errors of the methods after it
				t.failure = cmp.Or(harm, errNoEffect)
			}
		}
	}
	if !allRight {
		return append(again, edited...), nil
	}
	p.edited, p.declared = result, next
	for _, t := range edited {
		p.finish(t, nil)
	}
	return again, nil
}

// edit applies the first method that fits, of those that the task has not tried.
func (p *Plan) edit(w *workspace, t *task) error {
	c, err := p.newChange(t)
	if err != nil {
		return err
	}
	methods, err := c.methods(w)
	if err != nil {
		return err
	}
	if len(t.findings) > 1 && t.failure != nil {
		return t.failure // the task is halved until each finding has its own best place
	}
	for ; t.tried < len(methods); t.tried++ {
		t.file, err = methods[t.tried](w)
		if errors.Is(err, errNotOwn) {
			t.failure = cmp.Or(t.failure, err)
		} else if !errors.Is(err, errUnfit) {
			return err
		}
	}
	return cmp.Or(t.failure, errUnfit)
}

// refuseOrHalve refuses a task of one finding. It halves any other, so that one finding does not hold back the rest.
func (p *Plan) refuseOrHalve(t *task, reason error) (parts []*task) {
	if len(t.findings) == 1 {
		p.finish(t, reason)
		return nil
	}
	for half := range slices.Chunk(t.findings, (len(t.findings)+1)/2) {
		parts = append(parts, &task{Drifted: t.Drifted, key: t.key, findings: half})
	}
	return parts
}

func (p *Plan) finish(t *task, refusal error) {
	for _, f := range t.findings {
		o := Outcome{ID: t.Input.ID, Path: f.Path.String(), Refusal: refusal}
		if refusal == nil {
			o.File = t.file
		}
		p.Outcomes = append(p.Outcomes, o)
	}
}
