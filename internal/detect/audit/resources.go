package audit

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/driftd/driftd/pkg/informer"
)

// rediscovery is the least time between two looks for a kind that was not served.
const rediscovery = 10 * time.Second

// Discovered asks the server for its kinds when it meets one that it does not know.
func Discovered(client *informer.Client) Resources {
	var mu sync.Mutex
	var asked time.Time
	plurals := map[schema.GroupKind]string{}
	return func(ctx context.Context, kind schema.GroupKind) string {
		mu.Lock()
		defer mu.Unlock()
		if plurals[kind] != "" || time.Since(asked) < rediscovery {
			return plurals[kind]
		}
		asked = time.Now()
		if served, err := client.Discover(ctx); err == nil { // the engine reports a server that does not answer
			for _, resource := range served.Resources() {
				plurals[schema.GroupKind{Group: resource.Group, Kind: resource.Kind}] = resource.Resource
			}
		}
		return plurals[kind]
	}
}
