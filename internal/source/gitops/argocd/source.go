package argocd

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/manifest"
)

// sourceOptions is an Application, read for the tools of its sources.
type sourceOptions struct {
	Spec struct {
		Source  tools   `json:"source"`
		Sources []tools `json:"sources"`
	} `json:"spec"`
}

// of returns the tools of one of spec.AllSources.
func (o sourceOptions) of(spec *app.Spec, i int) tools {
	switch {
	case spec.SourceHydrator != nil:
		return tools{}
	case len(o.Spec.Sources) > 0:
		return o.Spec.Sources[i]
	}
	return o.Spec.Source
}

// tools has the settings of each way to build a source. At most one is set.
type tools struct {
	Directory directoryOptions `json:"directory"`
	Kustomize kustomizeOptions `json:"kustomize"`
	Helm      helmOptions      `json:"helm"`
	Plugin    *struct{}        `json:"plugin"`
}

// location is a source with the folder that it names.
type location struct {
	app.Source
	tools
	*build.Folder
	dir string
}

func (b *builder) buildSource(ctx context.Context, s app.Source, t tools) (err error) {
	switch {
	case s.Chart != "":
		return needsServer(fmt.Sprintf("a remote chart: %s from %s", s.Chart, b.ShowURL(s.RepoURL)))
	case s.Ref != "" && s.Path == "":
		return nil // it only lends its files to other sources
	case s.RepoURL == "":
		return errors.New("a source has no repoURL")
	}
	at := location{Source: s, tools: t}
	at.Folder, err = b.Checkout(ctx, s.RepoURL, s.TargetRevision)
	if err != nil {
		return err
	}
	at.dir, err = build.FindDir(at.Inputs, s.Path)
	if err != nil {
		return err
	}
	for _, name := range []string{".argocd-source.yaml", ".argocd-source-" + b.argo.instanceName(b.App.ID) + ".yaml"} {
		if err := at.override(path.Join(at.dir, name)); err != nil {
			return err
		}
	}
	switch {
	case at.Plugin != nil:
		return needsServer("a plugin builds it")
	case isSet(at.Helm):
		return b.helm(ctx, at)
	case isSet(at.Kustomize):
		return b.kustomize(ctx, at)
	case isSet(at.Directory):
		return b.directory(ctx, at)
	case build.FindKustomization(at.Inputs, at.dir) != "":
		return b.kustomize(ctx, at)
	case build.IsFile(at.Inputs, path.Join(at.dir, chartFile)):
		return b.helm(ctx, at)
	}
	return b.directory(ctx, at)
}

// isSet reports whether any option is. Argo CD drops a tool's settings if they are all empty.
func isSet[T directoryOptions | kustomizeOptions | helmOptions](options T) bool {
	for _, field := range reflect.ValueOf(options).Fields() {
		if kind := field.Kind(); kind == reflect.Slice || kind == reflect.Map {
			if field.Len() > 0 {
				return true
			}
		} else if !field.IsZero() {
			return true
		}
	}
	return false
}

// override merges in a file of settings, if it exists, such as Argo CD Image Updater writes.
func (l *location) override(file string) error {
	if !build.IsFile(l.Inputs, file) {
		return nil
	}
	patch, err := l.ReadFile(file)
	if err == nil {
		err = manifest.CheckLimits(l.SourceName(file), patch)
	}
	if err != nil {
		return err
	}
	var merged tools
	data, err := json.Marshal(l.tools)
	if err == nil {
		patch, err = yaml.YAMLToJSON(patch)
	}
	if err == nil && string(patch) != "null" {
		data, err = jsonpatch.MergePatch(data, patch)
	}
	if err != nil || build.Decode(data, &merged) != nil {
		return l.errorf(file, build.ReasonInvalid, "it does not have the settings of an Argo CD source")
	}
	l.tools = merged
	return nil
}

func (l *location) errorf(file, reason, format string, args ...any) *manifest.Error {
	return manifest.Errorf(0, reason, format, args...).In(l.SourceName(file))
}

// expand substitutes the variables of Argo CD's build environment. It never reads the process's own.
func (b *builder) expand(ctx context.Context, at location, text string) string {
	commit := func(length int) string {
		commit := b.Commit(ctx, at.Folder)
		return commit[:min(length, len(commit))]
	}
	return os.Expand(text, func(name string) string {
		switch name {
		case "ARGOCD_APP_REVISION":
			return commit(64)
		case "ARGOCD_APP_REVISION_SHORT":
			return commit(7)
		case "ARGOCD_APP_REVISION_SHORT_8":
			return commit(8)
		}
		return map[string]string{
			"$":                                 "$",
			"ARGOCD_APP_NAME":                   b.argo.instanceName(b.App.ID),
			"ARGOCD_APP_NAMESPACE":              b.spec.Destination.Namespace,
			"ARGOCD_APP_PROJECT_NAME":           b.spec.Project,
			"ARGOCD_APP_SOURCE_REPO_URL":        at.RepoURL,
			"ARGOCD_APP_SOURCE_PATH":            at.Path,
			"ARGOCD_APP_SOURCE_TARGET_REVISION": at.TargetRevision,
		}[name]
	})
}
