// Package glob matches the globs of Flux and Argo CD objects. A short glob can take
// either library exponential time, or make it panic, so they run in a worker process.
package glob

import (
	"context"
	"slices"
	"testing/fstest"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	gobwas "github.com/gobwas/glob"

	"github.com/driftd/driftd/internal/source/worker"
)

// Syntax says how a glob is read.
type Syntax int

const (
	// Text has a * that also matches a slash.
	Text Syntax = iota
	// Path has a * that stays within one name, and ** for any depth. An invalid glob matches nothing.
	Path
	// Files is Path for a list of files. Its matches come in the order in which Argo CD finds values files.
	Files
)

type request struct {
	Syntax  Syntax
	Pattern string
	Names   []string
}

var job = worker.Job[request, []string]{Name: "glob", CPU: 2 * time.Second, Do: filter}

//nolint:gochecknoinits // See worker.Job.Serve.
func init() { job.Serve() }

// Filter returns the names that match a glob.
func Filter(ctx context.Context, syntax Syntax, pattern string, names []string) ([]string, error) {
	return job.Run(ctx, request{syntax, pattern, names}, nil)
}

func filter(r request, _ worker.Open) ([]string, error) {
	switch r.Syntax {
	case Files:
		tree := fstest.MapFS{}
		for _, name := range r.Names {
			tree[name] = new(fstest.MapFile)
		}
		return doublestar.Glob(tree, r.Pattern, doublestar.WithFilesOnly())
	case Path:
		return slices.DeleteFunc(r.Names, func(name string) bool {
			matches, _ := doublestar.Match(r.Pattern, name)
			return !matches
		}), nil
	default:
		compiled, err := gobwas.Compile(r.Pattern)
		if err != nil {
			return nil, err
		}
		return slices.DeleteFunc(r.Names, func(name string) bool { return !compiled.Match(name) }), nil
	}
}
