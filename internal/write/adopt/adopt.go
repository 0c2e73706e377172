// Package adopt writes live values back into the manifests.
//
// Edits are made in memory, and kept only if the manifests then load, lose the
// findings in question, and change in no other way. Only then is a file written.
package adopt

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/cluster/kubeconfig"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/write/atomicfile"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// Options says what to adopt, and into what.
type Options struct {
	// Load reads all sources, with the overlay in place of those files.
	Load       func(ctx context.Context, overlay map[string][]byte) (*source.Snapshot, error)
	Comparator *compare.Comparator
	Drifted    []Drifted
	// Undeclared objects become new files. The scan has seen only their metadata, so they are read from Cluster.
	Undeclared []*report.Object
	Cluster    *kubeconfig.Cluster
	// Paths are those on the command line. No file changes that lies outside them, or that something else deploys too.
	Paths []string
	// Causes are those of the findings to adopt.
	Causes []report.Cause
	// Secrets knows the credentials that no file may gain, and no patch may show.
	Secrets *secret.Known
	// ChartOf returns how the Helm release of an application is rendered.
	ChartOf func(ctx context.Context, application string) (*Chart, error)
}

// Drifted is a declared object with findings.
type Drifted struct {
	Application string
	Manifest    *manifest.Object
	Input       compare.Input
	Findings    []compare.Finding
	// Causes has the cause of each finding.
	Causes []report.Cause

	// chosen are the findings to adopt. The others must stay as they are.
	chosen []compare.Finding
}

// Outcome says what became of one finding, or of a whole object if Path is empty.
type Outcome struct {
	ID   object.ID
	Path string
	// File is the one that takes it. Refusal says why none does.
	File    string
	Refusal error
	// Values names the values of a chart that take it.
	Values string
}

// Plan is the edits that adopt would make.
type Plan struct {
	// Outcomes is sorted by object and path.
	Outcomes []Outcome

	options  Options
	boundary *boundary
	// disk has the files as they were read, edited has the checked edits, and created adds the new files to those.
	disk, edited, created files
	declared              *declarations
	drifted               map[identity]*Drifted
	// newObjects are those that have a new file in created.
	newObjects []compare.Input
}

// The reasons to refuse that need no look at a file.
var (
	errSecret    = errors.New("a Secret's values are never written to a file")
	errChart     = errors.New("it is a chart's output: change the chart's values")
	errNoFile    = errors.New("it was not read from a file: name the folder that declares it")
	errEncrypted = errors.New("its file is encrypted")
	errTwice     = errors.New("it is declared in more than one place")
)

// NewPlan works out the edits. It writes nothing.
func NewPlan(ctx context.Context, options Options) (*Plan, error) {
	p := &Plan{options: options, disk: files{}, edited: files{}, drifted: map[identity]*Drifted{}}
	if len(options.Drifted)+len(options.Undeclared) == 0 {
		return p, nil
	}
	var err error
	p.boundary, err = newBoundary(options.Paths)
	if err != nil {
		return nil, err
	}
	p.declared = &declarations{}
	if len(options.Paths) > 0 {
		p.declared, err = p.load(ctx, nil)
	}
	if err != nil {
		return nil, err
	}
	p.boundary.built = p.declared.builtFolders()
	var tasks []*task
	releases := map[string][]*task{}
	for _, d := range options.Drifted {
		if t := p.newTask(&d); t != nil && d.isRelease() {
			releases[d.Application] = append(releases[d.Application], t)
		} else if t != nil {
			tasks = append(tasks, t)
		}
	}
	if err := p.runTasks(ctx, tasks); err != nil {
		return nil, err
	}
	for _, application := range slices.Sorted(maps.Keys(releases)) {
		if err := p.adoptRelease(ctx, application, releases[application]); err != nil {
			return nil, fmt.Errorf("%s: %w", application, err)
		}
	}
	p.created = maps.Clone(p.edited)
	if len(options.Undeclared) > 0 {
		p.createAll(ctx)
	}
	slices.SortStableFunc(p.Outcomes, func(a, b Outcome) int {
		return cmp.Or(a.ID.Compare(b.ID), cmp.Compare(a.Path, b.Path))
	})
	return p, nil
}

// newTask refuses what can never be adopted, and returns a task for the rest, or nil.
func (p *Plan) newTask(d *Drifted) *task {
	t := &task{Drifted: d, key: identify(d.Application, d.Manifest)}
	var refusal error
	switch origin := d.Manifest.Origin(); {
	case secret.Is(d.Input.ID):
		refusal = errSecret
	case d.isRelease():
	case origin.File == "" && d.Application != "" && len(p.options.Paths) > 0:
		refusal = errChart
	case origin.File == "" || len(p.options.Paths) == 0:
		refusal = errNoFile
	case compare.IsEncrypted(d.Manifest.JSON()):
		refusal = errEncrypted
	case p.declared.repeated(t.key, d.Input.ID):
		refusal = errTwice
	}
	allReleases := !slices.ContainsFunc(d.Causes, func(c report.Cause) bool { return c != report.Release })
	if refusal != nil && allReleases && !slices.Contains(p.options.Causes, report.Release) {
		refusal = ErrRelease
	}
	if refusal != nil {
		p.Outcomes = append(p.Outcomes, Outcome{ID: d.Input.ID, Refusal: refusal})
		return nil
	}
	d.chosen = p.choose(d)
	if len(d.chosen) == 0 {
		return nil
	}
	p.drifted[t.key], t.findings = d, d.chosen
	return t
}

func (d *Drifted) isRelease() bool { return appname.ToolOf(d.Application) == appname.Helm }

// Write replaces the files: all of them, or none. New files can be loaded only once they exist,
// so they are checked last. If that fails they are removed again, and their Outcomes say why.
func (p *Plan) Write(ctx context.Context) error {
	edited := maps.Clone(p.disk)
	maps.Copy(edited, p.edited)
	if err := p.replace(p.disk, edited); err != nil || len(p.newObjects) == 0 {
		return err
	}
	refusal := p.replace(edited, p.created)
	if refusal == nil {
		refusal = p.checkCreated(context.WithoutCancel(ctx))
		if refusal != nil {
			if err := p.replace(p.created, edited); err != nil {
				return errors.Join(refusal, err)
			}
		}
	}
	for i, o := range p.Outcomes {
		if refusal != nil && o.Path == "" && o.Refusal == nil {
			p.Outcomes[i] = Outcome{ID: o.ID, Refusal: refusal}
		}
	}
	return nil
}

// replace takes the plan's files from one content to another. After a failure it puts back those that it has written.
func (p *Plan) replace(from, to files) error {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(p.created)),
		func(path string) bool { return bytes.Equal(from[path], to[path]) })
	for i, path := range paths {
		if err := atomicfile.Replace(path, from[path], to[path]); err != nil {
			for _, written := range paths[:i] {
				err = errors.Join(err, atomicfile.Replace(written, to[written], from[written]))
			}
			return err
		}
	}
	return nil
}
