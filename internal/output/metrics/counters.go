package metrics

import (
	"maps"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/driftd/driftd/pkg/object"
)

const (
	// idleLife is how long a counter outlives its last event. Ending it makes
	// room under the cap, which one-off manager names would otherwise fill for good.
	idleLife    = 24 * time.Hour
	maxScrapers = 64
)

// counters holds the counters whose label values cannot be known ahead.
//
// Such a series would begin at 1, and increase() would miss that first event,
// the one that matters most. So a returning scraper is shown 0 the first time
// that it sees a series, and the count from its next scrape on.
type counters struct {
	mu       sync.Mutex
	series   map[counterKey]*count
	managers valueCap
	folded   float64
	// scrapes numbers the scrapes, and scrapers holds each scraper's latest.
	scrapes  uint64
	scrapers map[string]uint64
}

type counterKey struct {
	metric              *metric
	group, kind, detail string
}

type count struct {
	value     float64
	bornAfter uint64 // the latest scrape that did not hold this series
	updated   time.Time
}

func newCounters(maxManagers int) *counters {
	return &counters{series: map[counterKey]*count{}, managers: newValueCap(maxManagers), scrapers: map[string]uint64{}}
}

// scraperOf names the scraper behind a request by its address. It is empty for
// a person with curl, who wants plain counts. Prometheus and its kin send the header.
func scraperOf(r *http.Request) string {
	host, _, err := net.SplitHostPort(r.RemoteAddr)
	if err != nil || r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") == "" {
		return ""
	}
	return host
}

func (c *counters) addEvent(id object.ID, manager string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	admitted := c.managers.admit(manager)
	if admitted != manager {
		c.folded++
	}
	c.add(counterKey{driftEvents, id.Group, id.Kind, admitted}, now)
}

func (c *counters) addRepair(id object.ID, result string, now time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.add(counterKey{remediations, id.Group, id.Kind, result}, now)
}

func (c *counters) add(key counterKey, now time.Time) {
	n := c.series[key]
	if n == nil {
		n = &count{bornAfter: c.scrapes}
		c.series[key] = n
	}
	n.value++
	n.updated = now
}

// read returns the values to show to a scraper, and ends the idle series.
func (c *counters) read(scraper string, now time.Time) (values map[counterKey]float64, folded float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	previous, returning := c.scrapers[scraper]
	c.scrapes++
	if scraper != "" {
		if !returning && len(c.scrapers) == maxScrapers {
			clear(c.scrapers)
		}
		c.scrapers[scraper] = c.scrapes
	}

	maps.DeleteFunc(c.series, func(_ counterKey, n *count) bool { return now.Sub(n.updated) > idleLife })
	clear(c.managers.seen)
	values = make(map[counterKey]float64, len(c.series))
	for key, n := range c.series {
		if key.metric == driftEvents && key.detail != other {
			c.managers.admit(key.detail)
		}
		values[key] = n.value
		if returning && n.bornAfter >= previous {
			values[key] = 0
		}
	}
	return values, c.folded
}
