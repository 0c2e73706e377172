package argocd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/ignore"
	"sigs.k8s.io/yaml"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/chart"
	"github.com/driftd/driftd/pkg/manifest"
)

const (
	chartFile = "Chart.yaml"

	maxChartSize  = 100 << 20 // as in Helm
	maxChartFiles = 20_000
	// maxChartDepth bounds links to folders and local dependencies, either of which may form a loop.
	maxChartDepth = 8
)

// chartFiles gathers a chart's files, by their paths from its folder.
type chartFiles struct {
	at      location
	content map[string][]byte
	// paths has where each is in the repository.
	paths map[string]string
	size  int
}

// read adds the chart in dir, under a prefix, with those of its dependencies that are in the repository.
func (c *chartFiles) read(dir, prefix string, depth int) error {
	if _, err := c.at.Stat(path.Join(dir, chartFile)); err != nil {
		return err
	}
	// Dependencies come first, so that a chart that cannot be rendered is not read.
	local, err := c.localDependencies(dir)
	if err != nil {
		return err
	}
	data, err := c.at.ReadFile(path.Join(dir, ignore.HelmIgnore))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	rules, err := ignore.Parse(bytes.NewReader(data))
	if err != nil {
		return c.at.errorf(path.Join(dir, ignore.HelmIgnore), build.ReasonChart, "%w", err)
	}
	rules.AddDefaults()
	if err := c.readDir(dir, dir, prefix, rules, depth); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(local)) {
		if err := c.read(local[name], path.Join(prefix, "charts", name), depth+1); err != nil {
			return err
		}
	}
	return nil
}

// readDir adds the files in dir, which is in the chart at root. As Helm does, it follows links.
func (c *chartFiles) readDir(root, dir, prefix string, rules *ignore.Rules, depth int) error {
	if depth > maxChartDepth {
		return c.at.errorf(root, build.ReasonChart, "the chart's links or dependencies form a loop")
	}
	return build.Walk(c.at.Inputs, dir, func(file string, entry fs.DirEntry) error {
		name := strings.TrimPrefix(file, root+"/")
		info, err := c.at.Stat(file)
		switch {
		case err != nil:
			return err
		case rules.Ignore(name, info):
			return fs.SkipDir
		case entry.IsDir():
			return nil
		case info.IsDir():
			return c.readDir(root, file, prefix, rules, depth+1)
		}
		data, err := c.at.ReadFile(file)
		name = path.Join(prefix, name)
		c.content[name], c.paths[name] = data, file
		c.size += len(data)
		if c.size > maxChartSize || len(c.content) > maxChartFiles {
			return c.at.errorf(root, manifest.ReasonLimit,
				"the chart has more than %d MiB or %d files", maxChartSize>>20, maxChartFiles)
		}
		return err
	})
}

// localDependencies returns the folder of each file:// dependency that the charts folder lacks, by name.
// If a dependency would have to be downloaded, the chart is uncovered.
func (c *chartFiles) localDependencies(dir string) (map[string]string, error) {
	vendored, _ := c.at.ReadDir(path.Join(dir, "charts")) // most charts have no such folder
	local := map[string]string{}
	var remote []string
	for _, file := range []string{path.Join(dir, chartFile), path.Join(dir, "requirements.yaml")} {
		var metadata struct {
			Dependencies []struct{ Name, Repository string }
		}
		// Helm reports a file that cannot be read or parsed.
		if data, err := c.at.ReadFile(file); err != nil ||
			manifest.CheckLimits(file, data) != nil || yaml.Unmarshal(data, &metadata) != nil {
			continue
		}
		for _, d := range metadata.Dependencies {
			if slices.ContainsFunc(vendored, func(e fs.DirEntry) bool {
				isPacked := strings.HasPrefix(e.Name(), d.Name+"-") && strings.HasSuffix(e.Name(), ".tgz")
				return isPacked || e.Name() == d.Name
			}) {
				continue
			}
			if folder, ok := strings.CutPrefix(d.Repository, "file://"); ok {
				local[d.Name] = path.Join(dir, folder)
			} else if len(vendored) == 0 && !slices.Contains(remote, d.Name) { // a vendored one may have another name
				remote = append(remote, d.Name)
			}
		}
	}
	if len(remote) > 0 {
		return nil, remoteDependency(remote)
	}
	return local, nil
}

// parse reads a render. Each object's source is its template.
// It has no line, as the lines of the output are not the template's.
func (c *chartFiles) parse(output chart.Output) *manifest.Snapshot {
	all := &manifest.Snapshot{}
	for _, name := range slices.Sorted(maps.Keys(output)) {
		// The templates of a packed or renamed dependency have no file of their own.
		source := manifest.Source{File: c.at.SourceName(cmp.Or(c.paths[name], c.paths[chartFile]))}
		parsed := manifest.Parse(name+".yaml", []byte(output[name]))
		for _, o := range parsed.Objects {
			all.Objects = append(all.Objects, o.At(source))
		}
		for _, s := range parsed.Skipped {
			s.Source = source
			if s.Object != nil {
				s.Object = s.Object.At(source)
				all.Skipped = append(all.Skipped, s)
			}
		}
		for _, err := range parsed.Errors {
			cause := fmt.Errorf("line %d of the output of %s: %w", err.Source.Line, name, err.Err)
			all.Errors = append(all.Errors, &manifest.Error{Source: source, Reason: build.ReasonChart, Err: cause})
		}
	}
	return all
}
