package argocd

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
)

type helmOptions struct {
	ReleaseName string   `json:"releaseName"`
	Namespace   string   `json:"namespace"`
	KubeVersion string   `json:"kubeVersion"`
	APIVersions []string `json:"apiVersions"`
	SkipCRDs    bool     `json:"skipCrds"`

	ValueFiles              []string         `json:"valueFiles"`
	IgnoreMissingValueFiles bool             `json:"ignoreMissingValueFiles"`
	Values                  string           `json:"values"`
	ValuesObject            *json.RawMessage `json:"valuesObject"`
	Parameters              []struct {
		Name        string `json:"name"`
		Value       string `json:"value"`
		ForceString bool   `json:"forceString"`
	} `json:"parameters"`
	FileParameters []struct {
		Name string `json:"name"`
		Path string `json:"path"`
	} `json:"fileParameters"`
}

// helm renders a chart in the repository.
func (b *builder) helm(ctx context.Context, at location) error {
	files := &chartFiles{at: at, content: map[string][]byte{}, paths: map[string]string{}}
	if err := files.read(at.dir, "", 0); err != nil {
		return err
	}
	request, err := b.chartRequest(ctx, at)
	if err != nil {
		return err
	}
	request.Files = files.content
	rendered, err := chart.Render(ctx, request)
	switch {
	case err != nil:
		return at.errorf(path.Join(at.dir, chartFile), build.ReasonChart, "%s: render the chart: %w", b.App.ID, err)
	case len(rendered.Missing) > 0:
		return remoteDependency(rendered.Missing)
	}
	first, second := files.parse(rendered.First), files.parse(rendered.Second)
	b.addRendered(first, second)
	return nil
}

func remoteDependency(names []string) error {
	return needsServer("a remote chart: its charts folder lacks the dependency " + strings.Join(names, ", "))
}

func (b *builder) chartRequest(ctx context.Context, at location) (chart.Request, error) {
	o := at.Helm
	r := chart.Request{
		Release:     cmp.Or(o.ReleaseName, b.App.Name),
		Namespace:   cmp.Or(o.Namespace, b.spec.Destination.Namespace, b.App.ID.Namespace),
		KubeVersion: o.KubeVersion, APIVersions: o.APIVersions, SkipCRDs: o.SkipCRDs,
	}
	values, err := b.valueFiles(ctx, at)
	if err != nil {
		return r, err
	}
	inline := chart.Values{Name: "helm.values", YAML: []byte(o.Values)}
	if o.ValuesObject != nil {
		inline = chart.Values{Name: "helm.valuesObject", YAML: *o.ValuesObject}
	}
	r.Values = append(values, inline)
	for _, p := range o.Parameters {
		parameter := chart.Parameter{Name: p.Name, Value: escapeCommas(b.expand(ctx, at, p.Value))}
		if p.ForceString {
			parameter.Type = chart.String
		}
		r.Parameters = append(r.Parameters, parameter)
	}
	for _, p := range o.FileParameters {
		folder, file, err := b.resolve(ctx, at, p.Path)
		if err != nil {
			return r, err
		}
		data, err := folder.ReadFile(file)
		if err != nil {
			return r, err
		}
		r.Parameters = append(r.Parameters, chart.Parameter{Name: p.Name, Value: string(data), Type: chart.File})
	}
	cluster, err := b.Capabilities(ctx)
	if err != nil {
		return r, b.App.Errorf(informer.Reason(err), "", "read the cluster's version and APIs for its chart: %w", err)
	}
	release := b.argo.release(ctx, b.Context)
	r.Helm3 = release != nil && release.LessThan(version.MajorMinor(3, 5))
	r.KubeVersion = cmp.Or(r.KubeVersion, kubeVersionFor(release, cluster.KubeVersion))
	if len(r.APIVersions) == 0 {
		r.APIVersions = cluster.APIVersions
	}
	return r, nil
}

// kubeVersionFor returns the cluster's version as a release of Argo CD, which may be nil, tells it to charts.
func kubeVersionFor(release *version.Version, gitVersion string) string {
	v, err := version.ParseGeneric(gitVersion)
	switch {
	case err != nil:
		return gitVersion
	case release != nil && release.LessThan(version.MajorMinor(3, 4)):
		return fmt.Sprintf("%d.%d", v.Major(), v.Minor())
	}
	return "v" + v.String() // without a vendor's suffix
}

// addRendered adds the objects of one render, and ignores whatever the other has differently.
func (b *builder) addRendered(first, second *manifest.Snapshot) {
	again := map[object.ID]*manifest.Object{}
	for _, o := range second.Objects {
		again[o.IDIn("")] = o
	}
	first.Objects = slices.DeleteFunc(first.Objects, func(o *manifest.Object) bool {
		varies := again[o.IDIn("")] == nil
		if varies {
			const reason = "its name differs between two renders of the chart"
			first.Skipped = append(first.Skipped, manifest.Skipped{Source: o.Source, Reason: reason, Unread: true})
		}
		return varies
	})
	b.Result.Add(first)
	for _, o := range first.Objects {
		if other := again[o.IDIn("")]; !o.SameJSON(other) {
			one, _ := object.Decode(o.JSON()) // both have just been parsed
			two, _ := object.Decode(other.JSON())
			const reason = "it differs between two renders of the chart"
			b.Result.Ignore(o, differences(one, two, []string{}), reason, o.Source.String())
		}
	}
}

// differences returns the steps to the deepest fields at which two values differ.
func differences(a, b any, steps []string) (found [][]string) {
	mapA, mapB, listA, listB := fields.AsMap(a), fields.AsMap(b), fields.AsList(a), fields.AsList(b)
	switch keys := slices.Sorted(maps.Keys(mapA)); {
	case len(keys) > 0 && slices.Equal(keys, slices.Sorted(maps.Keys(mapB))):
		for _, key := range keys {
			found = append(found, differences(mapA[key], mapB[key], append(steps, key))...)
		}
	case len(listA) > 0 && len(listA) == len(listB):
		for i := range listA {
			found = append(found, differences(listA[i], listB[i], append(steps, strconv.Itoa(i)))...)
		}
	case !reflect.DeepEqual(a, b):
		found = append(found, slices.Clone(steps))
	}
	return found
}
