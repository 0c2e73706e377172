package chart

import (
	"encoding/json"
	"regexp"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/pkg/object"
)

// TemplateValues returns the values that the templates see, those of subcharts included. It runs no template.
func (r Request) TemplateValues() (map[string]any, error) {
	chart, err := load(r.Files)
	if err != nil {
		return nil, explainLoad(err)
	}
	given, err := r.mergedValues()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(chart, given); err != nil {
		return nil, err
	}
	coalesced, err := commonutil.CoalesceValues(chart, given)
	if err != nil {
		return nil, err
	}
	addMentioned(coalesced, chart)
	text, _ := json.Marshal(coalesced) // it was read as JSON
	return object.Decode(text)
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
