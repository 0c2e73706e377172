package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/driftd/driftd/internal/appname"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source/helm"
	"github.com/driftd/driftd/internal/write/adopt"
)

// chartFlags names the chart and the values of the Helm release that adopt is to edit.
type chartFlags struct {
	path   string
	values []string
	// given is nil without the flags.
	given *adopt.Chart
}

func (f *chartFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "chart", "",
		"the `folder` or archive of the release's chart, with which each edit of --values is proved")
	flags.StringArrayVar(&f.values, "values", nil,
		"the release's values `file`; may be repeated, and the last takes the edits")
}

func (f *chartFlags) read() (err error) {
	switch {
	case f.path != "" && len(f.values) > 0:
		f.given, err = adopt.ReadChart(f.path, f.values)
	case f.path != "" || len(f.values) > 0:
		err = errors.New("--chart and --values need each other")
	}
	return err
}

// checkRelease requires --values to go with one release, so that no other's edits are written there.
func (f *chartFlags) checkRelease(r *report.Report) error {
	releases := sets.New[string]()
	for _, o := range r.Objects {
		if appname.ToolOf(o.Application) == appname.Helm {
			releases.Insert(o.Application)
		}
	}
	if f.given != nil && releases.Len() != 1 {
		return fmt.Errorf("--values is for one Helm release, and %d are selected: "+
			"name it with --helm-releases=NAMESPACE/NAME", releases.Len())
	}
	return nil
}

// finder returns an adopt.Options.ChartOf. Without the flags, it takes the chart from the release's record.
func (f *chartFlags) finder(c *cluster) func(context.Context, string) (*adopt.Chart, error) {
	return func(ctx context.Context, application string) (*adopt.Chart, error) {
		_, release := appname.Split(application)
		revision, err := helm.ReadDeployed(ctx, c.Core, release)
		if err != nil {
			return nil, err
		}
		served, err := c.Client.Discover(ctx)
		if err != nil {
			return nil, err
		}
		found := f.given
		if found == nil {
			found, err = adopt.RecordedChart(revision)
		}
		if err != nil {
			return nil, err
		}
		request := &found.Request
		request.Release, request.Namespace = release.Name, cmp.Or(revision.Namespace, release.Namespace)
		request.KubeVersion, request.SkipCRDs = served.Version, true
		for _, r := range served.Resources() {
			apiVersion := r.GroupVersion().String()
			request.APIVersions = append(request.APIVersions, apiVersion, apiVersion+"/"+r.Kind)
		}
		return found, nil
	}
}
