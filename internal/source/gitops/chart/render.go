package chart

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chartv2 "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"
	"helm.sh/helm/v4/pkg/strvals"

	"github.com/driftd/driftd/internal/source/worker"
)

// render runs in the worker. Templates can change their chart and values, so each render loads its own.
func render(request Request, _ worker.Open) (Rendered, error) {
	var r Rendered
	for _, output := range []*Output{&r.First, &r.Second} {
		chart, err := load(request.Files)
		if err != nil {
			return r, explainLoad(err)
		}
		r.Missing = missingDependencies(chart)
		if len(r.Missing) > 0 {
			break
		}
		*output, err = renderOnce(chart, request, varyingFunctions(output == &r.Second))
		if err != nil || request.Once {
			return r, err
		}
	}
	return r, nil
}

func load(files map[string][]byte) (*chartv2.Chart, error) {
	var buffered []*archive.BufferedFile
	for _, name := range slices.Sorted(maps.Keys(files)) {
		data := bytes.TrimPrefix(files[name], []byte("\ufeff"))
		buffered = append(buffered, &archive.BufferedFile{Name: name, Data: data})
	}
	return loader.LoadFiles(buffered)
}

func missingDependencies(chart *chartv2.Chart) (missing []string) {
	for _, wanted := range chart.Metadata.Dependencies {
		if !slices.ContainsFunc(chart.Dependencies(), func(c *chartv2.Chart) bool { return c.Name() == wanted.Name }) {
			missing = append(missing, wanted.Name)
		}
	}
	return missing
}

// renderOnce does what helm template does. The engine has no client, so lookup finds nothing, and it resolves no names.
func renderOnce(chart *chartv2.Chart, request Request, functions template.FuncMap) (Output, error) {
	values, err := request.mergedValues()
	if err != nil {
		return nil, err
	}
	capabilities, err := request.capabilities()
	if err != nil {
		return nil, err
	}
	if err := chartutil.ProcessDependencies(chart, values); err != nil {
		return nil, err
	}
	if request.Helm3 {
		protectNulls(chart)
	}
	const skipSchema = true // a schema may refer to URLs, which Helm would fetch
	release := common.ReleaseOptions{Name: request.Release, Namespace: request.Namespace, Revision: 1, IsInstall: true}
	top, err := commonutil.ToRenderValuesWithSchemaValidation(chart, values, release, capabilities, skipSchema)
	if err != nil {
		return nil, err
	}
	restoreNulls(top)
	texts, err := engine.Engine{CustomTemplateFuncs: functions}.RenderWithContext(context.Background(), chart, top)
	if err != nil {
		return nil, explainTemplate(err, chart)
	}
	if !request.SkipCRDs {
		for _, crd := range chart.CRDObjects() {
			texts[filepath.ToSlash(crd.Filename)] = string(crd.File.Data)
		}
	}
	output := Output{}
	for name, text := range texts {
		if !strings.HasSuffix(name, "NOTES.txt") && strings.TrimSpace(text) != "" {
			_, name, _ = strings.Cut(name, "/") // the chart's own name
			output[name] = text
		}
	}
	return output, nil
}

func (r Request) mergedValues() (map[string]any, error) {
	merged := map[string]any{}
	for _, file := range r.Values {
		values, err := loader.LoadValues(bytes.NewReader(file.YAML))
		if err != nil {
			return nil, fmt.Errorf("%s is not a YAML map", file.Name) // the parser's message may quote a value
		}
		merged = loader.MergeMaps(merged, values)
	}
	byType := func(a, b Parameter) int { return cmp.Compare(a.Type, b.Type) }
	for _, p := range slices.SortedStableFunc(slices.Values(r.Parameters), byType) {
		var err error
		switch p.Type {
		case Typed:
			err = strvals.ParseInto(p.Name+"="+p.Value, merged)
		case String:
			err = strvals.ParseIntoString(p.Name+"="+p.Value, merged)
		case File:
			err = strvals.ParseIntoFile(p.Name+"=file", merged, func([]rune) (any, error) { return p.Value, nil })
		}
		if err != nil {
			return nil, fmt.Errorf("the parameter %s cannot be set: check its name, and its type in the values", p.Name)
		}
	}
	return merged, nil
}

func (r Request) capabilities() (*common.Capabilities, error) {
	capabilities := common.DefaultCapabilities.Copy()
	capabilities.APIVersions = slices.Concat(capabilities.APIVersions, r.APIVersions)
	if r.KubeVersion != "" {
		version, err := common.ParseKubeVersion(r.KubeVersion)
		if err != nil {
			return nil, fmt.Errorf("kubeVersion: %w", err)
		}
		// Argo CD drops a vendor's suffix, such as -eks-1552ad0.
		capabilities.KubeVersion = *version
		capabilities.KubeVersion.Version = version.String()
	}
	return capabilities, nil
}

// varyingFunctions replaces the functions that could give the same result twice
// by luck, so that what depends on them is sure to differ between the renders.
func varyingFunctions(second bool) template.FuncMap {
	keys := func(dicts ...map[string]any) []string {
		all := []string{}
		for _, dict := range dicts {
			sorted := slices.Sorted(maps.Keys(dict))
			if second {
				slices.Reverse(sorted)
			}
			all = append(all, sorted...)
		}
		return all
	}
	return template.FuncMap{
		"keys": keys,
		"values": func(dict map[string]any) []any {
			all := []any{}
			for _, key := range keys(dict) {
				all = append(all, dict[key])
			}
			return all
		},
		"randInt": func(low, high int) int {
			if second {
				return high - 1
			}
			return low
		},
		"now": func() time.Time {
			if second {
				return time.Now().AddDate(1, 1, 1).Add(time.Hour + time.Minute + time.Second)
			}
			return time.Now()
		},
	}
}
