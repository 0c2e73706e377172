package apply

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/driftd/driftd/internal/detect/selection"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// load reads the sources, and reports whether they declare anything. With
// afterReleases it first waits for the releases that are in progress to end.
func (c *command) load(ctx context.Context, afterReleases bool) bool {
	from := &releaseGate{Source: c.Source, out: c.out, open: !afterReleases, chosen: c.Selection.Clone()}
	desired, err := source.Load(ctx, from)
	if name := from.waitingFor.Load(); err != nil && name != nil {
		c.fail(failure{subject: *name, message: fmt.Sprintf("%v: %s", err, releaseInProgress)})
		return false
	} else if err != nil {
		c.fail(failure{message: fmt.Sprintf("%v while reading the manifests", err)})
		return false
	}
	c.desired, c.snapshot = desired, desired.Manifests()
	for _, err := range c.snapshot.Errors {
		c.fail(failure{source: err.Source, message: err.Err.Error()})
	}
	if len(c.snapshot.Objects) == 0 && len(c.snapshot.Errors) == 0 {
		c.fail(failure{message: "the manifests declare no object"})
	}
	c.mentionSkipped()
	if afterReleases {
		c.mentionUncovered()
	}
	return len(c.snapshot.Objects) > 0
}

// judge reports whether every object has got a verdict.
func (c *command) judge(ctx context.Context) bool {
	c.Engine.Declare(c.desired)
	c.out.status("reading the cluster")
	if !wake.Wait(ctx, c.Engine.Ready()) {
		c.fail(failure{message: fmt.Sprintf("%v while reading the cluster", context.Cause(ctx))})
		return false
	}
	return true
}

const releaseInProgress = "a newer revision is being deployed, or has failed"

// releaseGate reports a source as pending while one of its applications has a newer
// revision than the one that it supplies. That one's rollout is not the one to wait for.
type releaseGate struct {
	source.Source
	out *output
	// chosen, if set, limits the gate to the applications that may have a selected object.
	chosen *selection.Selection
	// open turns the gate off.
	open       bool
	waitingFor atomic.Pointer[string]
}

func (g *releaseGate) Run(ctx context.Context, publish func(*source.Snapshot)) {
	g.Source.Run(ctx, func(snapshot *source.Snapshot) {
		i := slices.IndexFunc(snapshot.Applications, g.waitsFor)
		if i < 0 {
			publish(snapshot)
			return
		}
		name := snapshot.Applications[i].Name
		if was := g.waitingFor.Swap(&name); was == nil || *was != name {
			g.out.note(fmt.Sprintf("waiting for %s: %s", name, releaseInProgress))
		}
	})
}

func (g *releaseGate) waitsFor(a *source.Application) bool {
	if g.open || a.Policy.Upcoming == nil {
		return false
	}
	mayBeChosen := func(o *manifest.Object) bool {
		id := object.ID{Namespace: cmp.Or(o.Namespace, a.Policy.Namespace), Name: o.Name}
		return g.chosen == nil || g.chosen.Matches(nil, id, object.DecodeMetadata(o.JSON()).Labels)
	}
	// A revision that is under way may not say yet what it declares.
	upcoming := a.Policy.Upcoming.Objects
	return len(upcoming) == 0 || slices.ContainsFunc(slices.Concat(upcoming, a.Manifests.Objects), mayBeChosen)
}

func (c *command) mentionSkipped() {
	var lines []string
	for _, each := range c.snapshot.Skipped {
		if each.Object != nil {
			lines = append(lines, fmt.Sprintf("%s: %s: %s", each.Source, describe(each.Object), each.Reason))
		}
	}
	c.mention("skipped", lines)
}

func describe(o *manifest.Object) string { return strings.TrimSpace(o.Kind + " " + o.Name) }

func (c *command) mentionUncovered() {
	var lines []string
	for _, a := range c.desired.Applications {
		switch {
		case a.Uncovered != "" && a.Flag != "" && !strings.Contains(a.Uncovered, a.Flag):
			lines = append(lines, fmt.Sprintf("%s: %s (see %s)", a.Name, a.Uncovered, a.Flag))
		case a.Uncovered != "":
			lines = append(lines, a.Name+": "+a.Uncovered)
		}
	}
	c.mention("not covered", lines)
}

func (c *command) mention(heading string, lines []string) {
	const shown = 10
	for _, line := range lines[:min(len(lines), shown)] {
		c.out.note(heading + ": " + line)
	}
	if len(lines) > shown {
		c.out.note(fmt.Sprintf("%s: %d more, which `driftd check --verbose` lists", heading, len(lines)-shown))
	}
}
