package gitops

import (
	"cmp"
	"context"
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/internal/secret"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/source/gitops/build"
	"github.com/driftd/driftd/internal/source/gitops/flux"
	"github.com/driftd/driftd/internal/source/helm/fluxrelease"
	"github.com/driftd/driftd/pkg/object"
)

// errNotInstalled is for a live HelmRelease that names a release in another namespace, and has not installed it.
// Any tenant can make one, and must not thereby decide how another's release is compared.
var errNotInstalled = errors.New("it has installed nothing")

// release is what is kept of a HelmRelease from one update to the next.
type release struct {
	// declared and live are what settings and err were read from.
	declared *build.Declared
	live     *object.Live
	settings source.HelmRelease
	err      error
	// secrets has each value from a Secret that it has had. Its record and its
	// objects keep an old value until Flux next upgrades it.
	secrets     []string
	secretsRead bool
}

// follow returns how a HelmRelease's release is to be followed. The live object's settings count.
func (u *updater) follow(
	ctx context.Context, env *build.Environment, r *release, d *build.Declared,
) (source.HelmRelease, error) {
	live, unreadable := u.live(ctx, d.ID)
	if unreadable != nil {
		live = r.live
	}
	r.parse(d, live)
	if r.err != nil {
		return source.HelmRelease{}, r.err
	}
	if u.fromCluster() && r.settings.Namespace != d.ID.Namespace && !fluxrelease.HasInstalled(live) {
		return source.HelmRelease{}, errNotInstalled
	}
	if err := r.readSecrets(ctx, env, d); err != nil {
		return source.HelmRelease{}, err
	}
	settings := r.settings
	settings.Secrets, settings.Behind = r.secrets, secret.Redact(settings.Behind, r.secrets)
	if u.cluster != nil {
		settings.ReadOnly = cmp.Or(absenceOf(d.ID, live, unreadable), settings.ReadOnly)
	}
	return settings, nil
}

func (r *release) parse(d *build.Declared, live *object.Live) {
	if live == r.live && d.Equal(r.declared) {
		return
	}
	r.declared, r.live = d, live
	if live != nil {
		r.settings, r.err = fluxrelease.ParseLive(live)
	} else {
		r.settings, r.err = fluxrelease.Parse(d.JSON(), d.ID.Namespace)
	}
	fromSecret := func(field string) bool { return secret.Overlaps(d.Fields, "spec", field) }
	if r.err == nil && slices.ContainsFunc([]string{"releaseName", "targetNamespace", "storageNamespace"}, fromSecret) {
		r.err = build.Uncoveredf("its release's name or namespace comes from a Secret, which a report must not show")
	}
}

func (r *release) readSecrets(ctx context.Context, env *build.Environment, d *build.Declared) error {
	secrets := slices.Concat(r.secrets, d.Secrets)
	if env.Cluster != nil {
		values, err := flux.SecretValues(ctx, env, d)
		if err != nil && !r.secretsRead { // through an outage, the release stays followed
			return err
		}
		secrets = append(secrets, values...)
	}
	slices.Sort(secrets)
	r.secrets, r.secretsRead = slices.Compact(secrets), true
	return nil
}

// addReleases asks for the release of each HelmRelease to be followed, or says why it is not.
func (u *updater) addReleases(ctx context.Context, env *build.Environment, t *tree, s *source.Snapshot) {
	declared := t.unique(flux.HelmRelease)
	if u.cluster != nil && !u.fromCluster() {
		var ids []object.ID
		for _, d := range declared {
			ids = append(ids, d.ID)
		}
		u.cluster.prefetch(ids)
	}
	releases := make(map[object.ID]*release, len(declared))
	for _, d := range declared {
		releases[d.ID] = cmp.Or(u.releases[d.ID], &release{})
		switch settings, err := u.follow(ctx, env, releases[d.ID], d); {
		case err == nil:
			s.HelmReleases = append(s.HelmReleases, settings)
		case u.options.Scope.Implied && apierrors.IsForbidden(err): // Helm's source may still find it by its record
		case errors.Is(err, errNotInstalled):
		case !errors.Is(err, fluxrelease.ErrOtherCluster):
			addUnfollowed(s, d, err)
		case !u.fromCluster():
			addUnfollowed(s, d, build.Uncoveredf("another cluster: it has a kubeConfig"))
		}
	}
	u.releases = releases
	if u.cluster == nil && len(declared) > 0 {
		s.Notes = append(s.Notes, "the objects of HelmReleases are left out: "+
			"they are read from Helm's records in the cluster, and there is none")
	}
}
