package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/phrase"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// release is one application as it was deployed, and as it is proposed.
type release struct {
	deployed, proposed *source.Application
	// manifests has each deployed object under its namespace and under none, as only
	// the cluster knows which kinds have one.
	manifests map[object.ID]*manifest.Object
	// lastDeployer is the latest entry of a deployer in any of the live objects.
	lastDeployer object.Manager
	// owner is set if the proposal drops the whole application.
	owner *owner
}

// loadBoth loads the two sides, and fails for one that does not load whole: an object that
// could not be read would look like a deletion.
func loadBoth(ctx context.Context, options Options) (proposed, deployed *source.Snapshot, err error) {
	var loading errgroup.Group
	loading.Go(func() (err error) {
		proposed, err = source.Load(ctx, options.Proposed)
		return err
	})
	loading.Go(func() (err error) {
		deployed, err = source.Load(ctx, options.Deployed)
		return err
	})
	if err := loading.Wait(); err != nil {
		return nil, nil, err
	}
	return proposed, deployed, errors.Join(describe("the proposal does not load", proposed.Errors),
		describe("cannot read what was deployed", deployed.Errors))
}

func describe(problem string, causes []*manifest.Error) error {
	var all []error
	for _, cause := range causes {
		all = append(all, fmt.Errorf("%s: %w", problem, cause))
	}
	return errors.Join(all...)
}

// pair finds what was deployed of each application that is proposed.
func (p *planner) pair(proposed, deployed *source.Snapshot, options Options) error {
	p.releases = map[string]*release{}
	var problems []error
	for _, next := range proposed.Applications {
		name := next.Name
		switch {
		case options.Built && name == "":
			problems = append(problems, describe("the proposal does not load", next.Manifests.Errors))
			continue
		case options.Built && (next.Tool() == appname.Helm || options.Application != "" && name != options.Application):
			continue
		case !options.Built && name != "":
			continue
		case !options.Built:
			name = options.Application
		}
		last := find(deployed, name)
		if last == nil && !options.Built {
			return fmt.Errorf("the cluster has no application %s: `driftd check` lists them", name)
		}
		last = cmp.Or(last, &source.Application{Name: name, Manifests: &manifest.Snapshot{}, Policy: &source.Policy{}})
		problems = append(problems, p.addProposal(last, next, options))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	if len(p.releases) == 0 {
		problem := fmt.Sprintf("the proposal builds no application %s that can be planned",
			cmp.Or(options.Application, "of Flux or Argo CD"))
		return errors.New(strings.Join(append([]string{problem}, p.plan.Notes...), "\n"))
	}
	p.addDropped(proposed, deployed)
	if options.Built && options.Application == "" {
		p.noteUnbuilt(proposed, deployed)
	}
	return nil
}

func find(s *source.Snapshot, name string) *source.Application {
	if i := slices.IndexFunc(s.Applications, func(a *source.Application) bool { return a.Name == name }); i >= 0 {
		return s.Applications[i]
	}
	return nil
}

// noteUnbuilt names the applications that the proposal says nothing of. They may come from another repository.
func (p *planner) noteUnbuilt(proposed, deployed *source.Snapshot) {
	var names []string
	for _, a := range deployed.Applications {
		if a.Name != "" && a.Tool() != appname.Helm && p.releases[a.Name] == nil && find(proposed, a.Name) == nil {
			names = append(names, a.Name)
		}
	}
	if len(names) > 0 {
		p.notef("These are deployed, but the proposal does not declare them, so they are not planned: %s.",
			phrase.List(names))
	}
}

// loadError says why not all that an application deployed is known, or returns nil.
func loadError(last *source.Application) error {
	if last.Uncovered != "" && len(last.Manifests.Errors) == 0 {
		return fmt.Errorf("cannot plan %s: %s%s", last.Name, last.Uncovered, flagAdvice(last.Flag))
	}
	return describe("cannot read what was deployed", last.Manifests.Errors)
}

func (p *planner) addProposal(last, next *source.Application, options Options) error {
	name := cmp.Or(last.Name, "the manifests")
	switch {
	case len(next.Manifests.Errors) > 0:
		return describe("the proposal does not load", next.Manifests.Errors)
	case next.Uncovered != "" && options.Built && options.Application == "":
		p.notef("%s is not planned: %s.", name, next.Uncovered)
		return nil
	case next.Uncovered != "":
		return fmt.Errorf("cannot plan %s: %s%s", name, next.Uncovered, flagAdvice(next.Flag))
	}
	if err := loadError(last); err != nil {
		return err
	}
	for _, skipped := range next.Manifests.Skipped {
		if skipped.Empty || skipped.Unread {
			return fmt.Errorf("the proposal may have lost objects: %s: %s", skipped.Source, skipped.Reason)
		}
	}
	if len(next.Manifests.Objects) == 0 && len(last.Manifests.Objects) > 0 {
		return fmt.Errorf("the proposal for %s has no objects", name)
	}

	will := *next.Policy
	if !options.Built { // the proposal is compared on its deployer's terms
		will.Namespace, will.Rules = last.Policy.Namespace, last.Policy.Rules
	}
	// What the deployer itself wrote may be no drift, but it is just what a proposal changes.
	will.Rules = slices.DeleteFunc(slices.Clone(will.Rules), func(rule compare.Rule) bool {
		coversAll := len(rule.Paths)+len(rule.Fields) == 0 && rule.LiveFields == nil
		return coversAll && slices.Contains(rule.Managers, managerOf(last))
	})
	p.addRelease(last, next.Manifests, will)
	for _, m := range next.Manifests.Objects {
		if kind, _, ok := m.CRD(); ok {
			p.newKinds.Insert(kind)
		}
	}
	return nil
}

// addRelease adds an application's two sides. It clears what would mark either as a release in progress.
func (p *planner) addRelease(last *source.Application, proposed *manifest.Snapshot, will source.Policy) *release {
	was := *last.Policy
	was.Rank, was.Upcoming, was.Current, was.Inventory = source.RankRecord, nil, nil, nil
	will.Rank, will.Upcoming, will.Current, will.Inventory = source.RankPath, nil, nil, nil
	managed := *last.Manifests // no deploy deletes the others
	managed.Objects = slices.DeleteFunc(slices.Clone(managed.Objects),
		func(m *manifest.Object) bool { return was.Unmanaged[m] != "" })
	r := &release{
		deployed:  &source.Application{Name: last.Name, Manifests: &managed, Policy: &was},
		proposed:  &source.Application{Name: last.Name, Manifests: proposed, Policy: &will},
		manifests: map[object.ID]*manifest.Object{},
	}
	for _, m := range managed.Objects {
		id := m.IDIn(was.Namespace)
		r.manifests[id], r.manifests[object.NewID(id.GroupKind(), "", id.Name)] = m, m
	}
	p.releases[last.Name] = r
	return r
}

// eachRelease returns the releases, sorted by name.
func (p *planner) eachRelease() []*release {
	byName := func(a, b *release) int { return cmp.Compare(a.proposed.Name, b.proposed.Name) }
	return slices.SortedFunc(maps.Values(p.releases), byName)
}

func flagAdvice(flag string) string {
	if flag == "" {
		return ""
	}
	return "; give " + flag
}

// deployedSuffix sets an application's deployed side apart, since names in a snapshot are unique.
const deployedSuffix = "(deployed)"

// releaseOf returns the release of an object in the engine's report, or nil.
func (p *planner) releaseOf(o *report.Object) *release {
	return p.releases[strings.TrimSuffix(o.Application, deployedSuffix)]
}

// bothSides returns a source in which each proposed manifest outranks the deployed one.
func (p *planner) bothSides() source.Source {
	both := &source.Snapshot{}
	for _, r := range p.eachRelease() {
		deployed := *r.deployed
		deployed.Name += deployedSuffix
		both.Applications = append(both.Applications, r.proposed, &deployed)
	}
	return fixed{both}
}

type fixed struct{ snapshot *source.Snapshot }

func (f fixed) Run(_ context.Context, publish func(*source.Snapshot)) { publish(f.snapshot) }

// learnSecrets has the deployed Secrets' values hidden too. The engine has read only those that are not outranked.
func (p *planner) learnSecrets() {
	for _, r := range p.eachRelease() {
		r.deployed.Policy.LearnValues(p.engine.Secrets(), r.deployed.Name+deployedSuffix)
		for _, m := range r.deployed.Manifests.Objects {
			r.deployed.Policy.Learn(p.engine.Secrets(), m)
		}
	}
}
