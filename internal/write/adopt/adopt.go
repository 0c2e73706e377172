// Package adopt writes live values back into the manifests.
//
// Edits are made in memory, and kept only if the manifests then load, lose the
// findings in question, and change in no other way. Only then is a file written.
package adopt

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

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
	// Undeclared objects become new files. Of each, only ID, APIVersion, Live, Schema and ServerMinor are read.
	Undeclared []compare.Input
	// Folders are those among the paths given, absolute and with no links. New files go in or under them.
	Folders []string
}

// Drifted is a declared object with findings.
type Drifted struct {
	Application string
	Manifest    *manifest.Object
	Input       compare.Input
	Findings    []compare.Finding
}

// Outcome says what became of one finding, or of a whole object if Path is empty.
type Outcome struct {
	ID   object.ID
	Path string
	// File is the one that takes it. Refusal says why none does.
	File    string
	Refusal error
}

// Plan is the edits that adopt would make.
type Plan struct {
	// Outcomes is sorted by object and path.
	Outcomes []Outcome

	options Options
	// disk has the files as they were read, edited has the checked edits, and created adds the new files to those.
	disk, edited, created files
	declared              *declarations
	drifted               map[identity]*Drifted
	fresh                 []compare.Input
}

// The reasons to refuse that need no look at a file.
var (
	errSecret    = errors.New("a Secret's values are never written to a file")
	errSensitive = errors.New("its value comes from a Secret")
	errChart     = errors.New("it is a chart's output: change the chart's values")
	errNoFile    = errors.New("it was not read from a file")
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
	if p.declared, err = p.load(ctx, nil); err != nil {
		return nil, err
	}
	var tasks []*task
	for _, d := range options.Drifted {
		if t := p.newTask(&d); t != nil {
			tasks = append(tasks, t)
		}
	}
	if err := p.work(ctx, tasks); err != nil {
		return nil, err
	}
	p.created = maps.Clone(p.edited)
	for _, in := range options.Undeclared {
		file, err := p.create(in)
		p.Outcomes = append(p.Outcomes, Outcome{ID: in.ID, File: file, Refusal: err})
	}
	slices.SortStableFunc(p.Outcomes, func(a, b Outcome) int {
		if a.ID == b.ID {
			return strings.Compare(a.Path, b.Path)
		}
		return a.ID.Compare(b.ID)
	})
	return p, nil
}

// newTask refuses what can never be adopted, and returns a task for the rest, or nil.
func (p *Plan) newTask(d *Drifted) *task {
	t := &task{Drifted: d, key: identify(d.Application, d.Manifest)}
	var refusal error
	switch origin := d.Manifest.Origin(); {
	case isSecret(d.Input.ID):
		refusal = errSecret
	case origin.File == "" && d.Application != "":
		refusal = errChart
	case origin.File == "":
		refusal = errNoFile
	case compare.IsEncrypted(d.Manifest.JSON):
		refusal = errEncrypted
	case p.declared.repeated(t.key, d.Input.ID):
		refusal = errTwice
	}
	if refusal != nil {
		p.Outcomes = append(p.Outcomes, Outcome{ID: d.Input.ID, Refusal: refusal})
		return nil
	}
	p.drifted[t.key] = d
	for _, f := range d.Findings {
		if strings.Contains(f.Path.String()+string(f.Desired)+string(f.Live), "(hidden)") {
			p.Outcomes = append(p.Outcomes, Outcome{ID: d.Input.ID, Path: f.Path.String(), Refusal: errSensitive})
		} else {
			t.findings = append(t.findings, f)
		}
	}
	if len(t.findings) == 0 {
		return nil
	}
	return t
}

func isSecret(id object.ID) bool { return id.Group == "" && id.Kind == "Secret" }

// Write replaces the files: all of them, or none. New files can be loaded only once they exist,
// so they are checked last. If that fails they are removed again, and their Outcomes say why.
func (p *Plan) Write(ctx context.Context) error {
	if err := p.replace(p.disk, p.edited); err != nil || len(p.fresh) == 0 {
		return err
	}
	before := maps.Clone(p.disk)
	maps.Copy(before, p.edited)
	refusal := p.replace(before, p.created)
	if refusal == nil {
		if refusal = p.checkCreated(context.WithoutCancel(ctx)); refusal != nil {
			if err := p.replace(p.created, before.only(p.created)); err != nil {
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

// replace takes the files from one content to another. After a failure it puts back those that it has written.
func (p *Plan) replace(from, to files) error {
	paths := slices.DeleteFunc(slices.Sorted(maps.Keys(to)), func(path string) bool { return bytes.Equal(from[path], to[path]) })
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
