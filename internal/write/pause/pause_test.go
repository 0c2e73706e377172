package pause

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/driftd/driftd/pkg/informer"
	"github.com/driftd/driftd/pkg/object"
)

var noon = time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC)

func TestParse(t *testing.T) {
	for value, want := range map[string]string{
		"2026-01-05T13:00:00Z rolling back": "until 2026-01-05T13:00:00Z: rolling back",
		"2026-01-05T14:00:00+01:00":         "until 2026-01-05T13:00:00Z",
		"forever a freeze":                  "until resumed: a freeze",
		"tomorrow at ten":                   "until resumed: tomorrow at ten",
		"":                                  "until resumed",
	} {
		p := parse("shop", "all", value)
		if p.String() != want || parse("shop", "all", p.value()).String() != want {
			t.Errorf("%q reads %q and is stored as %q, want %q", value, p, p.value(), want)
		}
	}
}

func TestKeyFitsAConfigMap(t *testing.T) {
	if got := Key("ClusterRole", "system:Node"); got != "clusterrole.system_node" {
		t.Errorf("got %q", got)
	}
	if got := Key("ConfigMap", strings.Repeat("a", 253)); len(got) != 253 {
		t.Errorf("got %d characters", len(got))
	}
}

func TestCovering(t *testing.T) {
	web := object.ID{Group: "apps", Kind: "Deployment", Namespace: "shop", Name: "web"}
	shop, role := object.ID{Kind: "Namespace", Name: "shop"}, object.ID{Kind: "ClusterRole", Name: "view"}
	type entries = map[string]string
	for _, c := range []struct {
		name       string
		id         object.ID
		shop, own  entries
		unreadable string
		want       string
	}{
		{name: "its own, in any case", id: web, shop: entries{"Deployment.Web": ""}, want: "deployment.web"},
		{name: "another object's", id: web, shop: entries{"service.web": ""}},
		{name: "its key in driftd's namespace", id: web, own: entries{"deployment.web": "", "namespace": ""}},
		{name: "everything", id: web, own: entries{"all": ""}, want: "all"},
		{name: "a namespace covers itself", id: shop, shop: entries{"namespace": ""}, want: "namespace"},
		{name: "a cluster-scoped object", id: role, own: entries{"clusterrole.view": ""}, want: "clusterrole.view"},
		{name: "all in another namespace", id: role, shop: entries{"all": ""}},
		{name: "one that has just ended", id: web, shop: entries{"namespace": "2026-01-05T12:00:00Z"}},
		{name: "the longest", id: web, shop: entries{"deployment.web": "2026-01-05T13:00:00Z", "namespace": "forever"}, want: "namespace"},
		{name: "none that can be read", id: web, unreadable: "driftd", want: "error"},
		{name: "one that can be read", id: web, shop: entries{"all": ""}, unreadable: "driftd", want: "all"},
	} {
		p, err := covering(c.id, "driftd", noon, func(namespace string) (pausesByKey, error) {
			if namespace == c.unreadable {
				return nil, errors.New("error")
			}
			return parseAll(namespace, map[string]entries{"shop": c.shop, "driftd": c.own}[namespace]), nil
		})
		var got string
		if p != nil {
			got = p.Key
		} else if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestWatcherIsSureOnlyOnceItHasHeardOfEveryNamespace(t *testing.T) {
	id := object.ID{Kind: "Service", Namespace: "shop", Name: "web"}
	w := NewWatcher(nil, nil, "driftd")
	w.Follow(id)
	forbidden := errors.New("forbidden")
	for _, step := range []struct {
		event informer.Event
		want  error
	}{
		{informer.Event{Namespace: "shop"}, informer.ErrPending},
		{informer.Event{Namespace: "driftd"}, nil},
		{informer.Event{Namespace: "shop", Err: forbidden}, forbidden},
		{informer.Event{Namespace: "shop"}, nil},
	} {
		w.observe(step.event)
		if _, err := w.Covering(id, noon); !errors.Is(err, step.want) {
			t.Errorf("after %+v: got %v, want %v", step.event, err, step.want)
		}
	}
	if w.Unfollow(id); len(w.selection()) > 0 {
		t.Errorf("still follows %v", w.selection())
	}
}
