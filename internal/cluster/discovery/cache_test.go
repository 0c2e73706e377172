package discovery

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/driftd/driftd/pkg/informer"
)

// server serves one kind, whose name changes with each discovery: Kind1, Kind2 and so on.
type server struct{ discoveries atomic.Int32 }

func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	status, body := http.StatusOK, `{}`
	switch r.URL.Path {
	case "/api":
		body = `{"versions":["v1"]}`
	case "/api/v1":
		body = fmt.Sprintf(`{"groupVersion":"v1","resources":[{"name":"things","kind":"Kind%d","verbs":["list"]}]}`,
			s.discoveries.Add(1))
	case "/apis", "/version":
	default:
		status = http.StatusForbidden
	}
	header := http.Header{"Content-Type": {"application/json"}}
	return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func TestViewsShareOneDiscovery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{}
		client, err := informer.NewClient(&rest.Config{Host: "http://127.0.0.1:1", Transport: s})
		if err != nil {
			t.Fatal(err)
		}
		cache := New(t.Context(), client.WithTiming(informer.Timing{Once: true}))
		expect := func(when string, want int32) {
			t.Helper()
			time.Sleep(time.Minute)
			if got := s.discoveries.Load(); got != want {
				t.Fatalf("%s: got %d discoveries, want %d", when, got, want)
			}
		}
		var woken atomic.Int32
		first, second := cache.View(func() { woken.Add(1) }), cache.View(func() {})
		cache.RefreshSoon()
		expect("before any use", 0)

		first.Update(t.Context(), Interest{AllGroups: true})
		second.Update(t.Context(), Interest{Groups: []string{"apps"}})
		expect("after two views were updated", 1)

		woken.Store(0)
		second.RefreshSoon()
		expect("after a refresh", 2)
		newKind := schema.GroupKind{Kind: "Kind2"}
		if _, err := first.Preferred(newKind); err == nil || woken.Load() != 1 {
			t.Errorf("before its Update, a view was woken %d times and got the error %v", woken.Load(), err)
		}
		first.Update(t.Context(), Interest{AllGroups: true})
		if _, err := first.Preferred(newKind); err != nil || cache.Plural(newKind) != "things" {
			t.Errorf("got the error %v and the plural %q", err, cache.Plural(newKind))
		}

		first.Close()
		if _, err := cache.Discover(t.Context()); err != nil {
			t.Fatal(err)
		}
		expect("after Discover", 3)
		if woken.Load() != 1 {
			t.Error("a closed view was woken")
		}
	})
}

func TestAnIdentityThatMayNotWatchCRDsPollsOnlyForAScan(t *testing.T) {
	for _, allGroups := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			client, err := informer.NewClient(&rest.Config{Host: "http://127.0.0.1:1", Transport: &server{}})
			if err != nil {
				t.Fatal(err)
			}
			view, interest := New(t.Context(), client).View(func() {}), Interest{AllGroups: allGroups}
			view.Update(t.Context(), interest)
			time.Sleep(unwatchedPoll + time.Second)
			view.Update(t.Context(), interest)
			if _, err := view.Preferred(schema.GroupKind{Kind: "Kind2"}); (err == nil) != allGroups {
				t.Errorf("with AllGroups %t, the look for a new kind gave %v", allGroups, err)
			}
		})
	}
}
