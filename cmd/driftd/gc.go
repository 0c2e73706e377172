package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/driftd/driftd/internal/source"
)

// Go lets the heap double between collections. Much of driftd's is text, which
// the collector passes over, so the room that it gets follows the part with pointers.
const (
	scannedPerHeadroom = 3
	// These keep a small heap, and one of little but text, from being collected all the time.
	minHeadroom = 4 << 20
	minPercent  = 10
	// Parsing makes the most garbage, and room costs nothing then: the live
	// objects that follow take twice what the manifests do.
	loadingPercent = 100
)

// pacer sets how far the heap may grow between collections.
type pacer struct {
	// expected is what the heap will hold once the live objects are in. It is 0 until the manifests have been read.
	expected atomic.Uint64
	// once is set for a command that ends after one comparison.
	once atomic.Bool
}

// expect estimates the heap from the first manifests. To collect before it is that large would save no memory.
func (p *pacer) expect(snapshot *source.Snapshot) {
	if snapshot.Pending || p.expected.Load() != 0 {
		return
	}
	const perObject = 2400 // bytes, beside its text
	size := minHeadroom
	for _, application := range snapshot.Applications {
		for _, o := range application.Manifests.Objects {
			size += perObject + 2*len(o.JSON)
		}
	}
	p.expected.Store(uint64(size))
}

// start does nothing if the user has set the pace.
func (p *pacer) start() {
	if _, set := os.LookupEnv("GOGC"); !set {
		p.pace(0)
	}
}

// pace runs again after every collection.
func (p *pacer) pace(previous int) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	percent := p.percent(heap[0].Value.Uint64(), heap[1].Value.Uint64())
	if percent != previous {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([32]byte), p.pace, percent)
}

// percent takes the bytes that are live, and those of them that a collection scans.
func (p *pacer) percent(live, scanned uint64) int {
	expected := p.expected.Load()
	least, headroom := minPercent, max(scanned/scannedPerHeadroom, minHeadroom, expected-min(live, expected))
	switch {
	case expected == 0:
		least, headroom = loadingPercent, 2*minHeadroom
	case p.once.Load() && live > expected:
		headroom = max(headroom, live-expected) // findings, which are soon printed, get Go's usual room
	}
	return max(least, int(100*headroom/max(live, minHeadroom/2)))
}
