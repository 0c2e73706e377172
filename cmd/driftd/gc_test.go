package main

import "testing"

func TestGCPercent(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, scanned uint64
		loaded        bool
		want          int
	}{
		"before the first collection": {0, 0, false, 200},
		"while loading":               {60, 30, false, 100},
		"a small heap":                {8, 6, true, 50},
		"half of it text":             {60, 30, true, 16},
		"all pointers":                {60, 60, true, 33},
		"all text":                    {600, 6, true, 10},
	} {
		if got := gcPercent(c.live*mib, c.scanned*mib, c.loaded); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
