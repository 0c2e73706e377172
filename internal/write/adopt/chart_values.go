package adopt

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/internal/source/helm"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
)

// Chart is how a Helm release is rendered.
type Chart struct {
	// Request has at least one values file. The last is the one that takes the edits.
	Request chart.Request
	// File is where that one is on disk, with no links in its path. Without one, adopt only says what to change.
	File string
}

// ReadChart reads a chart's folder or archive, and one or more values files.
func ReadChart(path string, valuesFiles []string) (*Chart, error) {
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, fmt.Errorf("read the chart %s: %w", path, err)
	}
	c := &Chart{Request: chart.Request{Files: map[string][]byte{}}}
	for _, file := range loaded.Raw {
		c.Request.Files[file.Name] = file.Data
	}
	for _, name := range valuesFiles {
		data, err := manifest.ReadRegularFile(name)
		if err != nil {
			return nil, err
		}
		c.Request.Values = append(c.Request.Values, chart.Values{Name: name, YAML: append([]byte{}, data...)})
	}
	absolute, err := filepath.Abs(c.edited().Name)
	if err != nil {
		return nil, err
	}
	c.File, err = filepath.EvalSymlinks(absolute)
	return c, err
}

// RecordedChart returns the chart and the values that Helm recorded for a revision.
func RecordedChart(revision *helm.Revision) (*Chart, error) {
	metadata := with(revision.Chart.Metadata, "dependencies", nil)
	description, err := yaml.Marshal(metadata)
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{chartutil.ChartfileName: description, chartutil.ValuesfileName: revision.Chart.Values}
	for _, file := range slices.Concat(revision.Chart.Templates, revision.Chart.Files) {
		if file.Name != "requirements.yaml" {
			files[file.Name] = file.Data
		}
	}
	given, err := yaml.JSONToYAML(revision.Config)
	if err != nil {
		return nil, errors.New("the release's values cannot be read") // the cause may quote one
	}
	given = bytes.TrimPrefix(given, []byte("null\n"))
	values := []chart.Values{{Name: "the release's values", YAML: given}}
	return &Chart{Request: chart.Request{Files: files, Values: values}}, nil
}

func (c *Chart) edited() chart.Values { return c.Request.Values[len(c.Request.Values)-1] }

// withEdited returns the request with another last values file.
func (c *Chart) withEdited(values chart.Values) chart.Request {
	request := c.Request
	request.Values = append(slices.Clone(request.Values[:len(request.Values)-1]), values)
	return request
}

// setting gives one value a new content. Nil removes it.
type setting struct {
	path  []string
	value any
}

// withSettings returns the last values file with these settings, and every other byte as it is.
func (c *Chart) withSettings(settings []setting) (chart.Values, error) {
	values := c.edited()
	file, err := yamledit.Open(values.YAML)
	if err != nil {
		return values, err
	}
	var content map[string]any
	i := slices.IndexFunc(file.Documents, func(d *yamledit.Document) bool { return d.Value() != nil })
	if i >= 0 {
		content = file.Documents[i].Value()
	}
	for _, s := range settings {
		content = withSetting(content, s.path, s.value, s.value == nil && c.isInherited(s.path))
	}
	if i >= 0 {
		err = file.Documents[i].Rewrite(content)
		values.YAML = file.Bytes()
		return values, err
	}
	// The file has only comments, if anything.
	text, err := yamledit.Marshal(content)
	if len(values.YAML) > 0 && !bytes.HasSuffix(values.YAML, []byte("\n")) {
		text = append([]byte("\n"), text...)
	}
	values.YAML = slices.Concat(values.YAML, text)
	return values, err
}

// isInherited reports whether the chart or an earlier file sets a value, so that only a null removes it.
func (c *Chart) isInherited(path []string) bool {
	inherited, _ := c.withEdited(chart.Values{}).TemplateValues() // the render proves the outcome
	value, _, _ := unstructured.NestedFieldNoCopy(inherited, path...)
	return value != nil
}

// withSetting returns a copy of content with a value set. Nil removes the key, unless asNull is set.
func withSetting(content map[string]any, path []string, value any, asNull bool) map[string]any {
	if len(path) > 1 {
		value = withSetting(fields.AsMap(content[path[0]]), path[1:], value, asNull)
	}
	content = with(content, path[0], value)
	if asNull {
		content[path[0]] = value
	}
	return content
}
