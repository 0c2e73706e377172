package source

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/driftd/driftd/pkg/manifest"
)

// twice publishes its applications two times.
type twice []*Application

func (s twice) Run(_ context.Context, publish func(*Snapshot)) {
	publish(&Snapshot{Applications: s})
	publish(&Snapshot{Applications: s})
}

func TestNarrow(t *testing.T) {
	application := func(name, home string, namespaces ...string) *Application {
		a := &Application{Name: name, Policy: &Policy{Namespace: home}, Manifests: &manifest.Snapshot{}}
		for _, namespace := range namespaces {
			a.Manifests.Objects = append(a.Manifests.Objects, &manifest.Object{Namespace: namespace})
		}
		return a
	}
	unknown := application("unknown", "blog")
	unknown.Uncovered = "its artifact is gone"
	all := twice{
		application("home", "shop", "", "shop", "blog"), application("visitor", "blog", "", "shop"),
		application("elsewhere", "blog", ""), application("named", "blog", "", "blog"), unknown,
	}
	var published [][]*Application
	Narrow(all, "shop", func(name string) bool { return name == "named" }).Run(t.Context(), func(s *Snapshot) {
		published = append(published, s.Applications)
	})
	var got []string
	for _, a := range published[0] {
		got = append(got, fmt.Sprint(a.Name, " ", len(a.Manifests.Objects)))
	}
	if want := []string{"home 2", "visitor 1", "named 2", "unknown 0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if !slices.Equal(published[0], published[1]) || len(all[0].Manifests.Objects) != 3 {
		t.Error("an unchanged application has a new pointer, or the source's own was modified")
	}
}
