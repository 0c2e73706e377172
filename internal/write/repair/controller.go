// Package repair is the daemon's repair loop. It decides what to repair and when,
// and says why whenever the answer is nothing.
//
// Every replica follows the engine's verdicts, so each has the same to report.
// Only the leader takes the objects that are due, and it decides once more just
// before it writes.
package repair

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"github.com/driftd/driftd/internal/cluster/membership"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/wake"
	"github.com/driftd/driftd/internal/write/rules"
	"github.com/driftd/driftd/pkg/object"
)

// Mode says what is repaired.
type Mode string

// The values of --remediate.
const (
	Off   Mode = "off"
	Edits Mode = "edits"
	All   Mode = "all"
)

const (
	writers = 4
	// maxBurst is how many repairs may start at once after a quiet spell.
	maxBurst = 10
)

// Options sets up a Controller.
type Options struct {
	Engine Engine
	Writer Writer
	Pauses Pauses
	// OwnNamespace is driftd's.
	OwnNamespace string

	Mode Mode
	// Set, if it has a name, is what the mode All makes every object a member of.
	// No mode writes to a member of another set.
	Set membership.Set
	// Grace is how long a difference must stand before it is repaired.
	Grace     time.Duration
	PerMinute int
	// Limit is how many objects may be overwritten from files at the start.
	Limit  int
	DryRun bool

	Log *slog.Logger
	// BeforeRepair, if set, hears that a write is about to be sent.
	// Its done is called after OnRepair, if that is called.
	BeforeRepair func(object.ID) (done func())
	// OnRepair hears of each attempt, with the object's uid if it has one. It must not block.
	OnRepair func(repair report.Repair, uid string)
	// OnLeadersRepair, if set, hears of a repair by another replica, before later subscribers get its verdict.
	OnLeadersRepair func(report.Repair)
}

// Controller repairs what the engine finds.
type Controller struct {
	Options
	limiter     *rate.Limiter
	decideQueue workqueue.TypedDelayingInterface[object.ID]
	// requeueWanted is sent when every decision may have changed.
	requeueWanted wake.Signal

	// mu guards the fields below, and all that they point to. The engine and the pauses
	// may be asked under it, since they call back with no lock held.
	mu      sync.Mutex
	objects map[object.ID]*objectState
	// assessed are the objects that have an assessment.
	assessed sets.Set[object.ID]
	// neighbours is nil if it must be worked out again. It held back the last decision on those in waiting.
	neighbours rules.Neighbours
	waiting    sets.Set[object.ID]
	// minimums holds the minimum of each declared autoscaler, by target and then by autoscaler.
	minimums   map[object.ID]map[object.ID]int64
	overwrites overwriteCount
	// ready is set once every object has had a verdict. Until then, no decision could weigh the others.
	ready bool
	// The write queues are nil unless this replica leads. Storing a protection
	// has its own, so that it never waits for the rate limit.
	writeQueue, protectQueue workqueue.TypedDelayingInterface[object.ID]
}

// New returns a Controller that listens to the engine, which must not be running yet.
func New(options Options) *Controller {
	c := &Controller{
		Options:       options,
		limiter:       rate.NewLimiter(rate.Limit(options.PerMinute)/60, min(options.PerMinute, maxBurst)),
		decideQueue:   workqueue.NewTypedDelayingQueue[object.ID](),
		requeueWanted: wake.NewSignal(),
		objects:       map[object.ID]*objectState{},
		assessed:      sets.Set[object.ID]{},
		waiting:       sets.Set[object.ID]{},
		minimums:      map[object.ID]map[object.ID]int64{},
	}
	options.Engine.Subscribe(func(change report.Change) {
		if paths, repaired := c.repairedByLeader(change); repaired && c.OnLeadersRepair != nil {
			c.OnLeadersRepair(report.Repair{Object: change.Before, Result: "repaired", Paths: paths})
		}
		c.observe(change)
	})
	return c
}

// Run keeps every decision up to date until ctx ends. It writes nothing.
func (c *Controller) Run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	defer c.decideQueue.ShutDown()
	running.Go(func() { c.Pauses.Run(ctx, c.requeueWanted.Send) })
	running.Go(func() { drain(c.decideQueue, c.enqueueIfDue) })

	logged := map[string]bool{}
	for ready := c.Engine.Ready(); ; {
		select {
		case <-ready:
			ready = nil
			c.mu.Lock()
			c.ready = true
			c.mu.Unlock()
		case <-c.requeueWanted:
		case <-ctx.Done():
			return
		}
		c.requeueAll()
		logged = c.logSuspensions(logged)
	}
}

// Lead repairs until ctx ends, and returns once no write is under way. It may be called again.
func (c *Controller) Lead(ctx context.Context) {
	writes, protections := workqueue.NewTypedDelayingQueue[object.ID](), workqueue.NewTypedDelayingQueue[object.ID]()
	c.setQueues(writes, protections)
	c.requeueAll()
	var running sync.WaitGroup
	for range writers {
		running.Go(func() { drain(writes, func(id object.ID) { c.reconcile(ctx, id) }) })
	}
	running.Go(func() { drain(protections, func(id object.ID) { c.storeProtection(ctx, id) }) })
	<-ctx.Done()
	c.setQueues(nil, nil)
	writes.ShutDown()
	protections.ShutDown()
	running.Wait()
}

func (c *Controller) setQueues(writes, protections workqueue.TypedDelayingInterface[object.ID]) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writeQueue, c.protectQueue = writes, protections
}

func (c *Controller) requeueAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.neighbours = nil
	for id, o := range c.objects {
		if _, differs, _ := o.edits.ToStore(); differs || o.assessment != nil {
			c.decideQueue.Add(id)
		}
	}
}

// enqueueIfDue passes an object on to the writers if it is due.
func (c *Controller) enqueueIfDue(id object.ID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if c.decide(id, now) != nil && c.writeQueue != nil {
		c.writeQueue.Add(id)
	}
	if c.protectQueue != nil && c.dueProtection(id, now) != nil {
		c.protectQueue.Add(id)
	}
}

func drain(queue workqueue.TypedInterface[object.ID], process func(object.ID)) {
	for {
		id, closed := queue.Get()
		if closed {
			return
		}
		process(id)
		queue.Done(id)
	}
}
