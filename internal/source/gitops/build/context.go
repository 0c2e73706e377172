package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source/files"
	"github.com/driftd/driftd/internal/source/gitops/repository"
	"github.com/driftd/driftd/internal/source/gitops/storage"
	"github.com/driftd/driftd/pkg/object"
)

// Cluster is what builds read from the API server. Each method waits for its
// first answer, and is safe for concurrent use.
type Cluster interface {
	// Get returns nil if there is no such object or kind.
	Get(ctx context.Context, id object.ID) (*object.Live, error)
	// List returns the objects sorted by namespace and name.
	List(ctx context.Context, q Query) ([]*object.Live, error)
	Capabilities(ctx context.Context) (Capabilities, error)
	// Host is the API server's URL.
	Host() string
}

// Capabilities is what a chart is told of the cluster.
type Capabilities struct {
	KubeVersion string
	// APIVersions has each GROUP/VERSION and GROUP/VERSION/KIND, sorted.
	APIVersions []string
}

// Environment is all that builds can read. It is not modified while they run.
type Environment struct {
	Repositories *repository.Set
	Declared     map[schema.GroupKind][]*Declared
	// Cluster is nil if there is none.
	Cluster Cluster
	Overlay map[string][]byte
	// Artifacts is nil if the applications are built from checkouts.
	Artifacts *storage.Store
	// Proposal is set if what is declared outranks what is live.
	Proposal bool
	// ArgoCDDestinations are this cluster's names or URLs in an Argo CD that runs elsewhere.
	ArgoCDDestinations []string
	// Status has the status of each application.
	Status map[object.ID]*Status
	// Wake is called when a build has gone out of date with time alone. It must not block.
	Wake func()
}

// Context serves one build, and records what that reads so that it can tell when the build is out of date.
type Context struct {
	// Env and Result are nil once the build has ended. An Observer has no Result.
	Env    *Environment
	Result *Result
	// App is the Kustomization or Application.
	App *Declared

	folders []*Folder
	// checks each repeat one read, and report whether the answer is the same.
	checks []func(context.Context, *Environment) bool
	// secrets must not appear in messages.
	secrets []string
}

// Folder is a checkout that a build reads.
type Folder struct {
	*files.Inputs
	Dir string
	// SourceName turns a path in the checkout into a [manifest.Source.File].
	SourceName func(rel string) string
}

// Builder adds an application's objects to the Context's Result.
type Builder func(context.Context, *Context) error

// retryAfter is how long a build stays failed if its input was not to blame.
const retryAfter = 30 * time.Second

// Run builds an application. The Context that it returns has the record of what was read.
func Run(ctx context.Context, env *Environment, d *Declared, builder Builder) (*Result, *Context) {
	r := NewResult(d.ID.Namespace)
	c := &Context{Env: env, Result: r, App: d, secrets: slices.Clone(d.Secrets)}
	c.Fail(c.run(ctx, builder))
	if slices.ContainsFunc(r.Manifests.Errors, IsTransient) {
		retryAt := time.Now().Add(retryAfter)
		c.checks = append(c.checks, func(context.Context, *Environment) bool { return time.Now().Before(retryAt) })
		time.AfterFunc(retryAfter, env.Wake)
	}
	r.redact(c.secrets)
	c.Env, c.Result = nil, nil
	return r, c
}

func (c *Context) run(ctx context.Context, builder Builder) (err error) {
	defer func() {
		// Odd input makes some libraries panic, and one bad application must not end the daemon.
		if recover() != nil {
			*c.Result = *NewResult(c.App.ID.Namespace)
			err = errors.New("the build crashed: check its globs and expressions")
		}
	}()
	return builder(ctx, c)
}

// Fail adds an error, which may be nil, to the Result.
func (c *Context) Fail(err error) { c.Result.Fail(c.App, err) }

// Current reports whether all that the build read, apart from files, is still the same.
func (c *Context) Current(ctx context.Context, env *Environment) bool {
	for _, same := range c.checks {
		if !same(ctx, env) {
			return false
		}
	}
	return true
}

// Folders returns the checkouts that the build read, in the order in which it opened them.
func (c *Context) Folders() []*Folder { return c.folders }

// Record makes a read, and keeps it for Current to repeat.
func Record[T comparable](
	ctx context.Context, c *Context, read func(context.Context, *Environment) (T, error),
) (T, error) {
	return record(ctx, c, read, func(a, b T) bool { return a == b })
}

func record[T any](
	ctx context.Context, c *Context, read func(context.Context, *Environment) (T, error), equal func(a, b T) bool,
) (T, error) {
	value, err := read(ctx, c.Env)
	c.checks = append(c.checks, func(ctx context.Context, env *Environment) bool {
		now, errNow := read(ctx, env)
		return fmt.Sprint(err) == fmt.Sprint(errNow) && equal(value, now)
	})
	return value, err
}

// Checkout opens the checkout that stands for a URL at a revision. If none does, the error is an *Uncovered.
func (c *Context) Checkout(ctx context.Context, url, revision string) (*Folder, error) {
	dir, err := Record(ctx, c, func(_ context.Context, env *Environment) (string, error) {
		return env.Repositories.Find(url, revision, env.Status[c.App.ID].Commits)
	})
	switch shown := c.ShowURL(url); {
	case errors.Is(err, repository.ErrOtherRevision):
		reason := fmt.Sprintf("another revision: the checkout of %s is not at %s", shown, revision)
		return nil, &Uncovered{Reason: reason, Flag: "--repo"}
	case errors.Is(err, repository.ErrNoRoot):
		reason := fmt.Sprintf("%v: name it with --repo %s=DIR", err, repository.FluxSystem)
		return nil, &Uncovered{Reason: reason, Flag: "--repo"}
	case err != nil:
		return nil, &Uncovered{Reason: "another repository: " + shown, Flag: "--repo"}
	}
	if i := slices.IndexFunc(c.folders, func(f *Folder) bool { return f.Dir == dir }); i >= 0 {
		return c.folders[i], nil
	}
	f := &Folder{Dir: dir, SourceName: c.Env.Repositories.SourceNames(dir)}
	f.Inputs = files.NewInputs(dir, f.SourceName)
	f.SetOverlay(c.Env.Overlay)
	c.folders = append(c.folders, f)
	return f, nil
}

// Hide keeps values from Secrets out of the application's messages.
func (c *Context) Hide(secrets ...string) { c.secrets = append(c.secrets, secrets...) }

// Redact returns a message without the values from Secrets that the build has met.
func (c *Context) Redact(message string) string { return secret.Redact(message, c.secrets) }

// ShowURL returns a URL fit for a message.
func (c *Context) ShowURL(url string) string {
	return secret.URL(secret.Redact(url, c.secrets))
}

// Select returns the declared objects of a kind that match.
func (c *Context) Select(ctx context.Context, kind schema.GroupKind, match func(object.ID) bool) []*Declared {
	found, _ := record(ctx, c, func(_ context.Context, env *Environment) (found []*Declared, _ error) {
		for _, d := range env.Declared[kind] {
			if match(d.ID) {
				found = append(found, d)
			}
		}
		return found, nil
	}, func(a, b []*Declared) bool { return slices.EqualFunc(a, b, (*Declared).Equal) })
	for _, d := range found {
		c.secrets = append(c.secrets, d.Secrets...)
	}
	return found
}

// Declared returns a declared object, or nil. What an application builds outranks what the paths declare.
func (c *Context) Declared(ctx context.Context, id object.ID) *Declared {
	if found := c.Select(ctx, id.GroupKind(), func(other object.ID) bool { return other == id }); len(found) > 0 {
		return found[len(found)-1]
	}
	return nil
}

// HasCluster reports whether there is a cluster. Without one, every read of one finds nothing.
func (c *Context) HasCluster() bool { return c.Env.Cluster != nil }

// Live returns a live object, or nil. Any change to it puts the record out of date.
func (c *Context) Live(ctx context.Context, id object.ID) (*object.Live, error) {
	return c.live(ctx, id, func(a, b *object.Live) bool { return a.ResourceVersion == b.ResourceVersion })
}

// LiveSpec is Live for a caller that reads only the spec. A change to the status leaves the record up to date.
func (c *Context) LiveSpec(ctx context.Context, id object.ID) (*object.Live, error) {
	return c.live(ctx, id, func(a, b *object.Live) bool { return a.UID == b.UID && a.Generation == b.Generation })
}

func (c *Context) live(ctx context.Context, id object.ID, same func(a, b *object.Live) bool) (*object.Live, error) {
	if !c.HasCluster() {
		return nil, nil
	}
	return record(ctx, c, func(ctx context.Context, env *Environment) (*object.Live, error) {
		return env.Cluster.Get(ctx, id)
	}, func(a, b *object.Live) bool { return a == b || a != nil && b != nil && same(a, b) })
}

// Capabilities returns the cluster's version and APIs.
func (c *Context) Capabilities(ctx context.Context) (Capabilities, error) {
	if !c.HasCluster() {
		return Capabilities{}, nil
	}
	return record(ctx, c, func(ctx context.Context, env *Environment) (Capabilities, error) {
		return env.Cluster.Capabilities(ctx)
	}, func(a, b Capabilities) bool {
		return a.KubeVersion == b.KubeVersion && slices.Equal(a.APIVersions, b.APIVersions)
	})
}

// Commit returns the commit that a folder has checked out, or "". Asking makes each new commit a reason to build again.
func (c *Context) Commit(ctx context.Context, f *Folder) string {
	commit, _ := Record(ctx, c, func(_ context.Context, env *Environment) (string, error) {
		return env.Repositories.Git(f.Dir).Commit, nil
	})
	return commit
}
