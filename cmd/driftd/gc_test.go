package main

import "testing"

func TestGCPercent(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, scanned, expected uint64
		want                    int
	}{
		"before the first collection": {0, 0, 0, 400},
		"while loading":               {60, 30, 0, 100},
		"while the live objects come": {20, 10, 50, 150},
		"a small heap":                {8, 6, 5, 50},
		"half of it text":             {60, 30, 50, 16},
		"all pointers":                {60, 60, 5, 33},
		"all text":                    {600, 6, 600, 10},
	} {
		if got := gcPercent(c.live*mib, c.scanned*mib, c.expected*mib); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
