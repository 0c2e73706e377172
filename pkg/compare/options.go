package compare

import (
	"slices"
	"sync/atomic"

	"sigs.k8s.io/structured-merge-diff/v4/fieldpath"

	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/knowntools"
	"github.com/driftd/driftd/pkg/object"
)

// Options is what users may tell a Comparator. The zero value is the defaults.
type Options struct {
	// Strict makes drift of additions by unlisted managers, and by nobody.
	Strict bool
	// GitOps is set if Flux and Argo CD are followed. To suspend one of them is then a way to run it, and no drift.
	GitOps bool
	// Managers extends the table of known managers, and overrides it.
	Managers Managers
	Rules    []Rule
	// Tools extends the table of known tools, and overrides it.
	Tools []knowntools.Tool
}

// Managers lists field managers by class. In a name, * matches any text.
// Nothing that one of these Controllers owns is drift.
type Managers struct {
	People, Deployers, Controllers []string
}

// Comparator judges objects. It is safe for concurrent use.
type Comparator struct {
	settings atomic.Pointer[settings]
	managed  fields.Cache
}

// settings is one version of a Comparator's options. Each call reads one version throughout.
type settings struct {
	Options
	tools *knowntools.Table
}

// New returns a Comparator. The slices in options must not be modified afterwards.
func New(options Options) *Comparator {
	c := &Comparator{}
	c.SetOptions(options)
	return c
}

// SetOptions replaces the options. A comparison that is under way keeps the old ones.
func (c *Comparator) SetOptions(options Options) {
	more := options.Tools
	if m := options.Managers; len(m.People)+len(m.Deployers)+len(m.Controllers) > 0 {
		more = slices.Concat([]knowntools.Tool{{
			Name: "a controller", People: m.People, Deployers: m.Deployers, Controllers: m.Controllers,
			Changes: []knowntools.Change{{}},
		}}, more)
	}
	c.settings.Store(&settings{Options: options, tools: knowntools.New(more)})
}

func (c *Comparator) current() *settings {
	if s := c.settings.Load(); s != nil {
		return s
	}
	return &settings{}
}

// Tools returns the known tools, with those in Options.
func (c *Comparator) Tools() *knowntools.Table { return c.current().tools }

// SuspensionReason says why a field that no deployer has set is no drift if it suspends Flux or Argo CD, or returns "".
func (c *Comparator) SuspensionReason(id object.ID, path fieldpath.Path) string {
	return c.current().suspensionReason(id, path)
}

func (s *settings) suspensionReason(id object.ID, path fieldpath.Path) string {
	if s.GitOps && knowntools.IsSuspension(id.GroupKind(), path) {
		return "it suspends the deployer, and the deployer leaves that to people"
	}
	return ""
}

// Rules names the rules in Options, as Tolerated.Rule does.
func (c *Comparator) Rules() []string {
	rules := c.current().Rules
	sources := make([]string, len(rules))
	for i, rule := range rules {
		sources[i] = rule.Source
	}
	return sources
}
