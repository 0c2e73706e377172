package flux

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/pkg/object"
)

const externalArtifact = "ExternalArtifact"

// generator is an ArtifactGenerator.
type generator struct {
	Spec struct {
		Sources []struct {
			reference
			Alias string `json:"alias"`
		} `json:"sources"`
		PathPattern string `json:"pathPattern"`
		Artifacts   []struct {
			Name string          `json:"name"`
			Copy []copyOperation `json:"copy"`
		} `json:"artifacts"`
	} `json:"spec"`
}

type copyOperation struct {
	From     string   `json:"from"`
	To       string   `json:"to"`
	Exclude  []string `json:"exclude"`
	Strategy string   `json:"strategy"`
}

// generate returns the files of an ExternalArtifact, as source-watcher would gather them.
func (b *builder) generate(ctx context.Context, id object.ID, depth int) (*artifact, error) {
	isBeside := func(other object.ID) bool { return other.Namespace == id.Namespace }
	for _, d := range b.Select(ctx, ArtifactGenerator, isBeside) {
		var g generator
		if err := d.Decode(&g); err != nil {
			return nil, err
		}
		open := func(alias string) (*artifact, error) {
			if source, ok := g.source(alias); ok {
				return b.open(ctx, source, id.Namespace, depth+1)
			}
			return nil, fmt.Errorf("the %s has no source with the alias %q", d.ID, alias)
		}
		operations, err := g.operations(id.Name, open)
		if err != nil {
			return nil, err
		}
		if operations == nil {
			continue
		}
		inputs := fileMap{}
		for _, op := range operations {
			alias, pattern := splitAlias(op.From)
			from, err := open(alias)
			if err == nil {
				err = inputs.copy(ctx, from, pattern, op)
			}
			if err != nil {
				return nil, fmt.Errorf("the %s cannot copy %s: %w", d.ID, op.From, err)
			}
		}
		return inputs.artifact(), nil
	}
	return nil, build.Uncoveredf("no declared ArtifactGenerator makes its source, the %s", id)
}

func (g *generator) source(alias string) (reference, bool) {
	for _, source := range g.Spec.Sources {
		if source.Alias == alias {
			return source.reference, true
		}
	}
	return reference{}, false
}

var capture = regexp.MustCompile(`\{[^{}/]+\}`)

// operations returns the copies that make the artifact of that name, or nil if g makes no such artifact.
func (g *generator) operations(name string, open func(alias string) (*artifact, error)) ([]copyOperation, error) {
	matches := [][]string{nil} // for each folder that pathPattern finds, its placeholders and their values in turn
	if g.Spec.PathPattern != "" {
		alias, pattern := splitAlias(g.Spec.PathPattern)
		inputs, err := open(alias)
		if err != nil {
			return nil, err
		}
		matches, err = findCaptures(inputs, path.Clean(pattern))
		if err != nil {
			return nil, err
		}
	}
	for _, pairs := range matches {
		fill := strings.NewReplacer(pairs...).Replace
		for _, a := range g.Spec.Artifacts {
			if strings.ToLower(fill(a.Name)) != name {
				continue
			}
			operations := append([]copyOperation{}, a.Copy...)
			for i, op := range operations {
				operations[i].From, operations[i].To = fill(op.From), fill(op.To)
			}
			return operations, nil
		}
	}
	return nil, nil
}

func findCaptures(inputs *artifact, pattern string) (matches [][]string, _ error) {
	literals := capture.Split(pattern, -1)
	for i, literal := range literals {
		literals[i] = strings.ReplaceAll(regexp.QuoteMeta(literal), `\*`, `[^/]*`)
	}
	expression, err := regexp.Compile("^" + strings.Join(literals, "([^/]+)") + "$")
	if err != nil {
		return nil, fmt.Errorf("pathPattern: %w", err)
	}
	dirs, err := fs.Glob(build.FS{Inputs: inputs.Inputs}, capture.ReplaceAllString(pattern, "*"))
	for _, dir := range dirs {
		if values := expression.FindStringSubmatch(dir); values != nil && !build.IsFile(inputs.Inputs, dir) {
			var pairs []string
			for i, placeholder := range capture.FindAllString(pattern, -1) {
				pairs = append(pairs, placeholder, values[i+1])
			}
			matches = append(matches, pairs)
		}
	}
	return matches, err
}

// splitAlias splits "@alias/path".
func splitAlias(text string) (alias, path string) {
	alias, path, _ = strings.Cut(strings.TrimPrefix(text, "@"), "/")
	return alias, path
}
