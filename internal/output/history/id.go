package history

import (
	"crypto/rand"
	"fmt"
	"strings"
	"time"
)

// clock gives out IDs: a time in hexadecimal nanoseconds, and a random name for the process.
// The Recorder's lock guards it.
type clock struct {
	process string
	last    int64
}

func newClock() *clock { return &clock{process: strings.ToLower(rand.Text()[:8])} }

// next returns an ID and its time, both later than any before.
func (c *clock) next() (string, time.Time) {
	c.last = max(c.last+1, time.Now().UnixNano())
	now := time.Unix(0, c.last).UTC()
	return idAt(now) + "-" + c.process, now
}

// idAt returns a key that sorts before the IDs of that time, and after all earlier ones.
func idAt(t time.Time) string {
	return fmt.Sprintf("%016x", max(t.Sub(time.Unix(0, 0)), 0).Nanoseconds())
}
