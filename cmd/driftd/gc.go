package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow between collections by a share of what is live.
const (
	minGCPercent, maxGCPercent = 10, 50
	minGCHeadroom              = 16 << 20
)

// tuneGC trades a little CPU for memory, unless the user has set GOGC.
func tuneGC() {
	if os.Getenv("GOGC") == "" {
		adjustGC(struct{}{})
	}
}

// adjustGC sets the percentage, and runs again after the next collection.
func adjustGC(struct{}) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	debug.SetGCPercent(gcPercent(heap[0].Value.Uint64(), heap[1].Value.Uint64()))
	runtime.AddCleanup(new(*byte), adjustGC, struct{}{})
}

// gcPercent gives headroom only for the part of the heap that has pointers.
// The rest is mostly manifests and live objects as text, which a collection need not scan.
func gcPercent(live, scannable uint64) int {
	percent := 100 * max(scannable, minGCHeadroom) / max(live, 1)
	return int(min(max(percent, minGCPercent), maxGCPercent))
}
