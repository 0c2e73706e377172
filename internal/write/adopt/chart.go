package adopt

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

// maxRenders bounds the guesses that are tried for one finding.
const maxRenders = 12

var (
	errNoValue     = errors.New("it is a chart's output, and no value was found that sets it")
	errNotRendered = errors.New("the chart and these values do not give what was deployed there: " +
		"they have changed since, or the release has other values too")
)

// release adopts the findings of one Helm release. It guesses which value sets a field, and keeps
// a guess only if the chart then renders the live value there, and all else as before.
type release struct {
	plan        *Plan
	chart       *Chart
	application string
	// rendered is the output of the chart with the edits so far. It is nil if the chart cannot be rendered.
	rendered *declarations
	// values is what the templates see, with the edits so far.
	values map[string]any
	// parsed has the objects of each pair of texts that a template has given in the two renders.
	parsed map[[2]string][]*manifest.Object
}

func (p *Plan) adoptRelease(ctx context.Context, application string, tasks []*task) error {
	c, err := p.options.ChartOf(ctx, application)
	if err != nil {
		return err
	}
	r := &release{plan: p, chart: c, application: application, parsed: map[[2]string][]*manifest.Object{}}
	original := c.edited().YAML
	r.rendered, err = r.render(ctx, &c.Request)
	if err != nil && (c.File != "" || ctx.Err() != nil) {
		return fmt.Errorf("render the chart: %w", err)
	}
	for _, t := range tasks {
		for _, f := range t.findings {
			outcome := Outcome{ID: t.Input.ID, Path: f.Path.String()}
			outcome.Values, outcome.Refusal = r.adopt(ctx, t, f)
			if outcome.Refusal == nil && c.File == "" {
				outcome.Refusal = advice(outcome.Values)
			} else if outcome.Refusal == nil {
				outcome.File = c.File
			}
			p.Outcomes = append(p.Outcomes, outcome)
		}
	}
	if c.File != "" && !bytes.Equal(original, c.edited().YAML) {
		p.disk[c.File], p.edited[c.File] = original, c.edited().YAML
	}
	return context.Cause(ctx)
}

func advice(values string) error {
	if values == "" {
		return errors.New("it is a chart's output, and follows from another value that is named here")
	}
	return fmt.Errorf("it is a chart's output: set %s in the release's values, or give --chart and --values", values)
}

// adopt returns the values that it has set. There are none if the chart renders the live value already.
func (r *release) adopt(ctx context.Context, t *task, f compare.Finding) (values string, err error) {
	if r.rendered == nil {
		return "", r.unprovenAdvice(t, f)
	}
	before, ok := r.rendered.compare(r.plan, t.key)
	switch {
	case !ok:
		return "", errNotRendered
	case !hasFindingAt(before, f):
		return "", nil
	case indexResult(before).lacks(f):
		return "", errNotRendered
	}
	guesses, err := r.guesses(t, f, r.rendered.objects[t.key].JSON())
	if err != nil {
		return "", err
	}
	failure := errNoValue
	guesses = guesses[:min(len(guesses), maxRenders)]
	for i, g := range guesses {
		// The first guess is usually right. If it is not, the chart often has no value for the field.
		if i == 1 && len(guesses) > 3 && r.ignoresAll(ctx, t, f, guesses[1:]) {
			break
		}
		err := r.try(ctx, t, f, g)
		if err == nil {
			return g.String(), nil
		}
		if !errors.Is(err, errNoEffect) && errors.Is(failure, errNoValue) {
			failure = fmt.Errorf("it is a chart's output, and setting %s would do, but %w", g, err)
		}
	}
	return "", failure
}

// ignoresAll reports whether a finding stays just as it is when all the guesses are made at once.
func (r *release) ignoresAll(ctx context.Context, t *task, f compare.Finding, guesses []guess) bool {
	var settings []setting
	var paths [][]string
	for _, g := range guesses {
		settings = append(settings, g.settings...)
	}
	for _, s := range settings {
		if secret.Overlaps(paths, s.path...) {
			return false // one guess would undo another
		}
		paths = append(paths, s.path)
	}
	_, next, err := r.renderWith(ctx, settings)
	if err != nil {
		return false
	}
	after, ok := next.compare(r.plan, t.key)
	return ok && !indexResult(after).lacks(f)
}

// renderWith renders the chart with the edits so far, and some more.
func (r *release) renderWith(ctx context.Context, settings []setting) (chart.Request, *declarations, error) {
	values, err := r.chart.withSettings(settings)
	if err != nil {
		return chart.Request{}, nil, err
	}
	request := r.chart.withEdited(values)
	rendered, err := r.render(ctx, &request)
	return request, rendered, err
}

// unprovenAdvice names the likeliest value when the chart cannot be rendered: Helm records no subcharts.
func (r *release) unprovenAdvice(t *task, f compare.Finding) error {
	guesses, err := r.guesses(t, f, t.Input.Desired)
	if err != nil || len(guesses) == 0 {
		return errChart
	}
	return fmt.Errorf("it is a chart's output: probably set %s in the release's values; "+
		"--chart and --values would prove it", guesses[0])
}

// try keeps a guess if it is right. It returns errNoEffect if the finding remains, or the harm that it does.
func (r *release) try(ctx context.Context, t *task, f compare.Finding, g guess) error {
	request, next, err := r.renderWith(ctx, g.settings)
	if err != nil {
		return errNoEffect // a value of the wrong kind breaks a template
	}
	if after, ok := next.compare(r.plan, t.key); !ok || hasFindingAt(after, f) {
		return errNoEffect
	}
	if losesVariable(string(r.chart.edited().YAML), string(request.Values[len(request.Values)-1].YAML)) {
		return errVariable
	}
	if err := r.plan.harm(r.rendered, next); err != nil {
		return err
	}
	r.chart.Request, r.rendered = request, next
	for _, s := range g.settings {
		r.values = withSetting(r.values, s.path, s.value, true)
	}
	return nil
}

func hasFindingAt(result compare.Result, f compare.Finding) bool {
	return fields.Overlaps(compare.PathsOf(result.Findings), f.Path)
}

// render returns a chart's objects, less what is meant to change with other values or by chance.
// If nothing does change by chance, it sets request.Once.
func (r *release) render(ctx context.Context, request *chart.Request) (*declarations, error) {
	rendered, err := chart.Render(ctx, *request)
	switch {
	case err != nil:
		return nil, err
	case len(rendered.Missing) > 0:
		return nil, fmt.Errorf("it lacks %s: run helm dependency build", strings.Join(rendered.Missing, ", "))
	case request.Once || maps.Equal(rendered.First, rendered.Second):
		request.Once, rendered.Second = true, rendered.First
	}
	all := &declarations{objects: map[identity]declaration{}}
	for _, name := range slices.Sorted(maps.Keys(rendered.First)) {
		texts := [2]string{rendered.First[name], rendered.Second[name]}
		if r.parsed[texts] == nil {
			r.parsed[texts], err = stableObjects(name, texts)
			if err != nil {
				return nil, err
			}
		}
		for _, m := range r.parsed[texts] {
			all.objects[identify(r.application, m)] = declaration{Object: m}
		}
	}
	return all, nil
}

// stableObjects returns what two renders of one template have in common.
// An object with a random name is left out.
func stableObjects(template string, texts [2]string) (common []*manifest.Object, err error) {
	first, second := manifest.Parse(template, []byte(texts[0])), manifest.Parse(template, []byte(texts[1]))
	if errs := slices.Concat(first.Errors, second.Errors); len(errs) > 0 {
		return nil, errs[0]
	}
	others := map[identity][]byte{}
	for _, m := range second.Objects {
		others[identify("", m)] = m.JSON()
	}
	for _, m := range first.Objects {
		content, _ := object.Decode(m.JSON()) // the parser has encoded it
		if other, _ := object.Decode(others[identify("", m)]); other != nil {
			kept := *m
			text, _ := json.Marshal(stable(content, other))
			kept.SetJSON(text)
			common = append(common, &kept)
		}
	}
	return common, nil
}

// stable returns the part of a value that is the same in two renders, without the
// checksums and the version label that charts derive from other values.
func stable(first, second any) any {
	content, list, other := fields.AsMap(first), fields.AsList(first), fields.AsList(second)
	switch {
	case content != nil:
		for key, child := range content {
			if strings.HasPrefix(key, "checksum/") || key == "app.kubernetes.io/version" {
				delete(content, key)
			} else {
				content[key] = stable(child, fields.AsMap(second)[key])
			}
		}
	case list != nil && len(list) == len(other):
		for i := range list {
			list[i] = stable(list[i], other[i])
		}
	case !yamledit.Equal(first, second):
		return nil
	}
	return first
}
