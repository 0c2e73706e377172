package main

import "testing"

func TestOnlyALargeHeapOfTextIsCollectedSooner(t *testing.T) {
	for _, c := range []struct {
		liveMiB, scannableMiB uint64
		want                  int
	}{{0, 0, 50}, {30, 2, 50}, {400, 300, 50}, {400, 100, 25}, {400, 10, 10}} {
		if got := gcPercent(c.liveMiB<<20, c.scannableMiB<<20); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
