package admission

import (
	"fmt"
	"log/slog"
	"maps"
	"sync"
	"testing"
	"time"

	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/test/observer"
)

// counts is a Metrics.
type counts struct {
	mu       sync.Mutex
	byResult map[string]int
}

func (c *counts) CountReview(result string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byResult[result]++
}

func (c *counts) CountWrite(bool)                {}
func (c *counts) SetCertificateExpiry(time.Time) {}

func (c *counts) get() map[string]int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.byResult)
}

func newCredentials(t *testing.T) observer.Credentials {
	t.Helper()
	c, err := observer.WriteCredentials(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func newWebhook(t *testing.T, c observer.Credentials, peers ...string) (*Webhook, *counts) {
	t.Helper()
	metrics := &counts{byResult: map[string]int{}}
	w, err := New(Options{CertDir: c.Dir, Peers: peers, Metrics: metrics, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		t.Fatal(err)
	}
	return w, metrics
}

// state is one version of a Deployment, whose only entry of managedFields is the manager's.
type state struct {
	version, image, manager string
	replicas                int
	terminating             bool
}

func (s state) String() string {
	deleted := ""
	if s.terminating {
		deleted = `"deletionTimestamp": "2026-01-05T09:30:00Z",`
	}
	return fmt.Sprintf(`{"metadata": {"name": "web", "uid": "u1", "resourceVersion": %q, %s
		"managedFields": [{"manager": %q, "operation": "Update", "fieldsV1": {"f:spec": {}}}]},
		"spec": {"replicas": %d, "containers": [{"image": %q}]}}`, s.version, deleted, s.manager, s.replicas, s.image)
}

func (s state) live(t *testing.T) *object.Live {
	t.Helper()
	live, err := object.ParseLive([]byte(s.String()))
	if err != nil {
		t.Fatal(err)
	}
	return live
}

func reviewOf(user, operation, more string) string {
	return fmt.Sprintf(`{"kind": "AdmissionReview", "request": {"uid": "request-1", "kind": {"group": "apps", "version": "v1"},
		"operation": %q, "userInfo": {"username": %q}, %s}}`, operation, user, more)
}

func update(user string, from, to state) string {
	to.version = from.version
	return reviewOf(user, "UPDATE", fmt.Sprintf(`"oldObject": %s, "object": %s`, from, to))
}

func deletion(user string, from state) string {
	return reviewOf(user, "DELETE", fmt.Sprintf(`"oldObject": %s, "object": null`, from))
}

func scaling(user string, from state, replicas int) string {
	const scale = `{"metadata": {"uid": "u1", "resourceVersion": %q}, "spec": {"replicas": %d}}`
	return reviewOf(user, "UPDATE", fmt.Sprintf(`"subResource": "scale", "oldObject": `+scale+`, "object": `+scale,
		from.version, from.replicas, from.version, replicas))
}

var (
	deployed    = state{version: "1", image: "web:1", manager: "helm", replicas: 2}
	edited      = state{version: "2", image: "web:2", manager: "kubectl-set", replicas: 2}
	otherEdit   = state{version: "2", image: "web:3", manager: "kubectl-set", replicas: 2}
	scaledDown  = state{version: "2", image: "web:1", manager: "helm"}
	terminating = state{version: "2", image: "web:1", manager: "helm", replicas: 2, terminating: true}
)
