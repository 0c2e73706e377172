package adopt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/internal/source/helm"
	"github.com/driftd/driftd/internal/write/yamledit"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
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

// merged returns the values that the templates see, those of subcharts included, from the chart and these files.
func (c *Chart) merged(files []chart.Values) (map[string]any, error) {
	var buffered []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(c.Request.Files)) {
		buffered = append(buffered, &archive.BufferedFile{Name: name, Data: c.Request.Files[name]})
	}
	loaded, err := loader.LoadFiles(buffered)
	if err != nil {
		return nil, errors.New("the chart cannot be read") // the cause may quote a value
	}
	given := map[string]any{}
	for _, file := range files {
		values, err := loader.LoadValues(bytes.NewReader(file.YAML))
		if err != nil {
			return nil, fmt.Errorf("%s is not a YAML map", file.Name)
		}
		given = loader.MergeMaps(given, values)
	}
	if err := chartutil.ProcessDependencies(loaded, given); err != nil {
		return nil, err
	}
	coalesced, err := commonutil.CoalesceValues(loaded, given)
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(coalesced)
	if err != nil {
		return nil, err
	}
	values, err := object.Decode(text)
	if err == nil {
		addMentioned(values, loaded)
	}
	return values, err
}

var mentionedValue = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// addMentioned adds a null for each value that a template reads and that has no default.
func addMentioned(values map[string]any, c *chartv2.Chart) {
	for _, template := range c.Templates {
		for _, match := range mentionedValue.FindAllSubmatch(template.Data, -1) {
			parent, path := values, strings.Split(string(match[1][1:]), ".")
			for _, key := range path[:len(path)-1] {
				if parent != nil && parent[key] == nil {
					parent[key] = map[string]any{}
				}
				parent = fields.AsMap(parent[key])
			}
			if key := path[len(path)-1]; parent != nil && parent[key] == nil {
				parent[key] = nil
			}
		}
	}
	for _, subchart := range c.Dependencies() {
		if own := fields.AsMap(values[subchart.Name()]); own != nil {
			addMentioned(own, subchart)
		}
	}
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
	inherited, _ := c.merged(c.Request.Values[:len(c.Request.Values)-1]) // the render proves the outcome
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
