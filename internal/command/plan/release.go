package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// release is one application as it was deployed, and as it is proposed.
type release struct {
	deployed, proposed *source.Application
	// manifests has each deployed object under its namespace and under none, as only the cluster knows which kinds have one.
	manifests map[object.ID]*manifest.Object
	// lastDeployer is the latest entry of a deployer in any of the live objects.
	lastDeployer object.Manager
}

func newRelease(deployed, proposed *source.Application) *release {
	r := &release{deployed: deployed, proposed: proposed, manifests: map[object.ID]*manifest.Object{}}
	for _, m := range deployed.Manifests.Objects {
		id := object.ID{Group: m.GroupVersionKind().Group, Kind: m.Kind, Name: m.Name}
		r.manifests[id] = m
		id.Namespace = cmp.Or(m.Namespace, deployed.Policy.Namespace)
		r.manifests[id] = m
	}
	return r
}

// loadBoth fails for a side that does not load whole: an object that could not be read would look like a deletion.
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
	return proposed, deployed, errors.Join(describe("the proposal does not load", proposed.Errors), describe("cannot read what was deployed", deployed.Errors))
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
		case options.Built && (next.Deployer() == "helm" || options.Application != "" && name != options.Application):
			continue
		case !options.Built && name != "":
			continue
		case !options.Built:
			name = options.Application
		}
		i := slices.IndexFunc(deployed.Applications, func(a *source.Application) bool { return a.Name == name })
		last := &source.Application{Name: name, Manifests: &manifest.Snapshot{}, Policy: &source.Policy{}}
		if i >= 0 {
			last = deployed.Applications[i]
		} else if !options.Built {
			return fmt.Errorf("the cluster has no application %s: `driftd check` lists them", name)
		}
		problems = append(problems, p.addRelease(last, next, options))
	}
	if err := errors.Join(problems...); err != nil || len(p.releases) > 0 {
		return err
	}
	return fmt.Errorf("the proposal builds no application %s that can be planned", cmp.Or(options.Application, "of Flux or Argo CD"))
}

func (p *planner) addRelease(last, next *source.Application, options Options) error {
	name := cmp.Or(last.Name, "the manifests")
	if err := errors.Join(
		describe("the proposal does not load", next.Manifests.Errors),
		describe("cannot read what was deployed", last.Manifests.Errors),
	); err != nil {
		return err
	}
	if next.Uncovered != "" && options.Built && options.Application == "" {
		p.notef("%s is not planned: %s.", name, next.Uncovered)
		return nil
	}
	if reason := cmp.Or(next.Uncovered, last.Uncovered); reason != "" {
		return fmt.Errorf("cannot plan %s: %s%s", name, reason, flagAdvice(last.Flag))
	}
	for _, skipped := range next.Manifests.Skipped {
		if skipped.Empty || skipped.Unread {
			return fmt.Errorf("the proposal may have lost objects: %s: %s", skipped.Source, skipped.Reason)
		}
	}
	if len(next.Manifests.Objects) == 0 && len(last.Manifests.Objects) > 0 {
		return fmt.Errorf("the proposal for %s has no objects", name)
	}

	// Neither side is judged as a release in progress, and the proposal is compared on its deployer's terms.
	was, will := *last.Policy, *next.Policy
	was.Rank, was.Upcoming, was.Current, was.Inventory = source.RankRecord, nil, nil, nil
	will.Rank, will.Upcoming, will.Current, will.Inventory = source.RankPath, nil, nil, nil
	if !options.Built {
		will.Namespace, will.Rules = was.Namespace, was.Rules
	}
	r := newRelease(
		&source.Application{Name: last.Name, Manifests: last.Manifests, Policy: &was},
		&source.Application{Name: last.Name, Manifests: next.Manifests, Policy: &will},
	)
	p.releases[last.Name], p.releases[deployedName(last.Name)] = r, r
	return nil
}

func flagAdvice(flag string) string {
	if flag == "" {
		return ""
	}
	return "; give " + flag
}

// deployedName sets an application's deployed side apart, since names in a snapshot are unique.
func deployedName(application string) string { return application + "(deployed)" }

// bothSides returns a source in which each proposed manifest outranks the deployed one.
func (p *planner) bothSides() source.Source {
	both := &source.Snapshot{}
	for name, r := range p.releases {
		a := *r.deployed
		if name == r.proposed.Name {
			a = *r.proposed
		}
		a.Name = name
		both.Applications = append(both.Applications, &a)
	}
	slices.SortFunc(both.Applications, func(a, b *source.Application) int { return cmp.Compare(a.Name, b.Name) })
	return fixed{both}
}

type fixed struct{ snapshot *source.Snapshot }

func (f fixed) Run(_ context.Context, publish func(*source.Snapshot)) { publish(f.snapshot) }

// learnSecrets has the deployed Secrets' values hidden too. The engine has read only those that are not outranked.
func (p *planner) learnSecrets() {
	for name, r := range p.releases {
		if name == r.proposed.Name {
			continue
		}
		r.deployed.Policy.LearnValues(p.engine.Secrets(), name)
		for _, m := range r.deployed.Manifests.Objects {
			r.deployed.Policy.Learn(p.engine.Secrets(), m)
		}
	}
}
