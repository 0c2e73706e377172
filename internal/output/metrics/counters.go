package metrics

import (
	"maps"
	"sync"
	"time"

	"github.com/driftd/driftd/pkg/object"
)

const (
	// idleLife is how long a counter outlives its last event. Ending it makes
	// room under the cap, which one-off manager names would otherwise fill for good.
	idleLife = 24 * time.Hour
	// A scrape tells its timeout, but not its interval. By Prometheus's defaults, those are 10s and 60s.
	timeoutsPerInterval = 7
	maxZeroLife         = 70 * time.Second
)

// counters holds the counters whose label values cannot be known ahead.
//
// Such a series would begin at 1, and increase() would miss that first event,
// the one that matters most. So Prometheus is shown 0 until the series is zeroLife old.
type counters struct {
	mu       sync.Mutex
	series   map[counterKey]*count
	managers valueCap
	folded   float64
	// zeroLife should be just over one scrape interval.
	zeroLife time.Duration
}

type counterKey struct {
	metric              *metric
	group, kind, detail string
}

type count struct {
	value         float64
	born, updated time.Time
}

func newCounters(maxManagers int) *counters {
	return &counters{series: map[counterKey]*count{}, managers: newValueCap(maxManagers)}
}

func (c *counters) setScrapeTimeout(timeout time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.zeroLife = min(timeout*timeoutsPerInterval, maxZeroLife)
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
		n = &count{born: now}
		c.series[key] = n
	}
	n.value++
	n.updated = now
}

// read returns the values to show to a scraper, and ends the idle series.
func (c *counters) read(periodic bool, now time.Time) (values map[counterKey]float64, folded float64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.series, func(_ counterKey, n *count) bool { return now.Sub(n.updated) > idleLife })
	clear(c.managers.seen)
	values = make(map[counterKey]float64, len(c.series))
	for key, n := range c.series {
		if key.metric == driftEvents && key.detail != other {
			c.managers.admit(key.detail)
		}
		values[key] = n.value
		if periodic && now.Sub(n.born) < c.zeroLife {
			values[key] = 0
		}
	}
	return values, c.folded
}
