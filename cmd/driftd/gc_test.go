package main

import "testing"

func TestPacerPercent(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		live, scanned, expected uint64
		once                    bool
		want                    int
	}{
		"before the first collection": {0, 0, 0, false, 400},
		"while loading":               {60, 30, 0, false, 100},
		"while the live objects come": {20, 10, 50, false, 150},
		"a small heap":                {8, 6, 5, false, 50},
		"half of it text":             {60, 30, 60, true, 16},
		"all text":                    {600, 6, 600, false, 10},
		"findings in the daemon":      {60, 60, 6, false, 33},
		"findings in a check":         {60, 60, 6, true, 90},
	} {
		var p pacer
		p.expected.Store(c.expected * mib)
		p.once.Store(c.once)
		if got := p.percent(c.live*mib, c.scanned*mib); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
