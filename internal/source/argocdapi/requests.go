package argocdapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/driftd/driftd/internal/source/gitops/argocd/app"
	"github.com/driftd/driftd/internal/source/gitops/build"
)

const (
	readTimeout = 20 * time.Second
	// renderTimeout is just over the minute that Argo CD gives its repo server, so that its own error comes first.
	renderTimeout = 65 * time.Second
	// maxAnswer is above the 200 MiB that Argo CD allows a message by default.
	maxAnswer = 256 << 20
)

// get decodes the answer to a request. Its error is a *failure.
func (c *client) get(ctx context.Context, timeout time.Duration, r request, into any) error {
	timeout = cmp.Or(c.Timeout, timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("%w within %s", errTimeout, timeout))
	defer cancel()
	response, err := c.open(ctx, r)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	data, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case err != nil:
		return unreachable(ctx, err)
	case len(data) > maxAnswer:
		return badAnswer("it is larger than %d MiB", maxAnswer>>20)
	}
	return decode(data, into)
}

// decode quotes nothing of the data in its error.
func decode(data []byte, into any) error {
	if !json.Valid(data) {
		return badAnswer("it is not JSON")
	}
	if err := build.Decode(data, into); err != nil {
		return badAnswer("%w", err)
	}
	return nil
}

// checkName refuses an Application whose name would change the path of a request.
func checkName(a *app.Application) error {
	if a == nil || validation.IsDNS1123Subdomain(a.Name) != nil {
		return badAnswer("it has an Application with no valid name")
	}
	return nil
}

func (c *client) list(ctx context.Context) ([]*app.Application, error) {
	var list struct {
		Metadata *struct{}          `json:"metadata"`
		Items    []*app.Application `json:"items"`
	}
	if err := c.get(ctx, readTimeout, request{path: []string{"applications"}}, &list); err != nil {
		return nil, err
	}
	if list.Metadata == nil && list.Items == nil {
		return nil, badAnswer("it is no list of Applications")
	}
	for _, a := range list.Items {
		if err := checkName(a); err != nil {
			return nil, err
		}
	}
	return list.Items, nil
}

// about returns a request for an Application, or for something beneath it.
func about(a *app.Application, beneath ...string) request {
	query := url.Values{"appNamespace": {a.Namespace}}
	return request{path: append([]string{"applications", a.Name}, beneath...), query: query}
}

// reread returns an Application as it is now. Argo CD answers this from its cluster, and not from a cache.
func (c *client) reread(ctx context.Context, a *app.Application) (*app.Application, error) {
	now := &app.Application{}
	if err := c.get(ctx, readTimeout, about(a), now); err != nil {
		return nil, err
	}
	if now.Name != a.Name || now.Namespace != a.Namespace {
		return nil, badAnswer("it is another Application")
	}
	return now, nil
}

// manifests has Argo CD render an Application's present sources at these versions.
func (c *client) manifests(ctx context.Context, a *app.Application, versions []string) ([]string, error) {
	r := about(a, "manifests")
	if len(a.Spec.Sources) == 0 {
		r.query.Set("revision", versions[0])
	} else {
		for i, version := range versions {
			r.query.Add("sourcePositions", strconv.Itoa(i+1))
			r.query.Add("revisions", version)
		}
	}
	var answer map[string]json.RawMessage
	if err := c.get(ctx, renderTimeout, r, &answer); err != nil {
		return nil, err
	}
	switch {
	case answer != nil && len(answer) == 0: // Argo CD leaves out an empty list
		return nil, nil
	case answer["manifests"] == nil:
		return nil, badAnswer("it has no manifests")
	}
	var manifests []string
	err := decode(answer["manifests"], &manifests)
	return manifests, err
}

// getIfOffered is get for something that Argo CD, or a proxy before it, may withhold from the account.
// A 403 or a 404 is then no error, and leaves into as it is.
func (c *client) getIfOffered(ctx context.Context, r request, into any) error {
	err := c.get(ctx, readTimeout, r, into)
	f, ok := errors.AsType[*failure](err)
	if ok && (f.status == http.StatusForbidden || f.status == http.StatusNotFound) {
		return nil
	}
	return err
}

// ignoreRules returns the ignoreDifferences of argocd-cm, as YAML, by GROUP/KIND.
func (c *client) ignoreRules(ctx context.Context) (map[string]string, error) {
	var settings struct {
		ResourceOverrides map[string]struct {
			IgnoreDifferences string `json:"ignoreDifferences"`
		} `json:"resourceOverrides"`
	}
	err := c.getIfOffered(ctx, request{path: []string{"settings"}}, &settings)
	rules := map[string]string{}
	for kind, override := range settings.ResourceOverrides {
		rules[kind] = override.IgnoreDifferences
	}
	return rules, err
}

// hold asks for what bars a write and is not in the Application: a sync window, or a suspended cluster.
func (c *client) hold(ctx context.Context, a *app.Application) (string, error) {
	var windows app.Windows
	if err := c.getIfOffered(ctx, about(a, "syncwindows"), &windows); err != nil {
		return "", fmt.Errorf("ask Argo CD for the sync windows: %w", err)
	}
	if reason := windows.Hold(a); reason != "" {
		return reason, nil
	}
	var clusters struct {
		Items []app.Cluster `json:"items"`
	}
	if err := c.getIfOffered(ctx, request{path: []string{"clusters"}}, &clusters); err != nil {
		return "", fmt.Errorf("ask Argo CD whether the cluster is suspended: %w", err)
	}
	if i := slices.IndexFunc(clusters.Items, a.Spec.Destination.IsCluster); i >= 0 && clusters.Items[i].Suspended() {
		return a.ClusterSuspended(), nil
	}
	return "", nil
}
