package flux

import (
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/build"
)

// filter tells which of a checkout's files source-controller would leave out of its artifact.
type filter struct {
	in *files.Inputs
	// sparse has the folders of spec.sparseCheckout, and ignore is spec.ignore.
	sparse []string
	ignore []gitignore.Pattern
	// patterns has, by folder, what the .sourceignore files there and above say.
	patterns map[string][]gitignore.Pattern
	// hasOwnPatterns reports whether there is any pattern at all, in which case Flux drops its default ones.
	hasOwnPatterns func() (bool, error)
}

var ignoredByDefault = gitignore.NewMatcher(sourceignore.DefaultPatterns(nil))

func newFilter(in *files.Inputs, s sourceSpec) *filter {
	f := &filter{
		in: in, sparse: s.SparseCheckout, ignore: sourceignore.ReadPatterns(strings.NewReader(s.Ignore), nil),
		patterns: map[string][]gitignore.Pattern{},
	}
	f.hasOwnPatterns = sync.OnceValues(f.findOwnPatterns)
	return f
}

// omits reports whether a file of the checkout is left out. A nil filter leaves out nothing.
func (f *filter) omits(file string) (bool, error) {
	if f == nil {
		return false, nil
	}
	checksOut := func(dir string) bool { return strings.HasPrefix(file, strings.TrimPrefix(dir, "./")) }
	if len(f.sparse) > 0 && !slices.ContainsFunc(f.sparse, checksOut) {
		return true, nil
	}
	return f.ignores(file)
}

// ignores applies the patterns alone, which also hold for the files that the source includes.
func (f *filter) ignores(file string) (bool, error) {
	steps := strings.Split(file, "/")
	patterns, err := f.patternsIn(path.Dir(file))
	if err != nil {
		return false, err
	}
	if gitignore.NewMatcher(slices.Concat(sourceignore.VCSPatterns(nil), patterns, f.ignore)).Match(steps, false) {
		return true, nil
	}
	if !ignoredByDefault.Match(steps, false) {
		return false, nil
	}
	hasOwn, err := f.hasOwnPatterns()
	return !hasOwn, err
}

func (f *filter) patternsIn(dir string) (patterns []gitignore.Pattern, err error) {
	if known, ok := f.patterns[dir]; ok {
		return known, nil
	}
	var domain []string
	if dir != "." {
		domain = strings.Split(dir, "/")
		patterns, err = f.patternsIn(path.Dir(dir))
		if err != nil {
			return nil, err
		}
	}
	data, err := f.in.ReadFile(path.Join(dir, sourceignore.IgnoreFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f.patterns[dir] = slices.Concat(patterns, sourceignore.ReadPatterns(strings.NewReader(string(data)), domain))
	return f.patterns[dir], nil
}

func (f *filter) findOwnPatterns() (bool, error) {
	found := len(f.ignore) > 0
	err := build.Walk(f.in, ".", func(file string, entry fs.DirEntry) error {
		if found {
			return fs.SkipDir
		}
		if entry.Name() != sourceignore.IgnoreFile {
			return nil
		}
		patterns, err := f.patternsIn(path.Dir(file))
		found = len(patterns) > 0
		return err
	})
	return found, err
}
