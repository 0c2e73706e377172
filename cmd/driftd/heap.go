package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. Most of driftd's is text without
// pointers, which the collector passes over quickly, so far less room will do.
// The floor keeps a small heap from being collected all the time.
const (
	headroomPercent = 25
	headroomFloor   = 8 << 20
)

// limitHeadroom paces the garbage collector, unless the user does.
func limitHeadroom() {
	if _, set := os.LookupEnv("GOGC"); !set {
		pace(0)
	}
}

// pace runs again after every collection.
func pace(previous int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := max(headroomPercent, int(100*headroomFloor/max(live[0].Value.Uint64(), headroomFloor/4)))
	if percent != previous {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([32]byte), pace, percent)
}
