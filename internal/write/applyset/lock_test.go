package applyset

import (
	"testing"
	"time"
)

func TestALockExpiresOnlyWhileItIsNotRenewed(t *testing.T) {
	const long = `{"version":2,"seconds":30,"more":true}`
	var observer lockObserver
	start := time.Now()
	for _, step := range []struct {
		at             int
		value, renewed string
		expired        bool
	}{
		{0, "damaged", "2001-01-01T00:00:00Z", false}, // the holder's clock does not count
		{9, "damaged", "2001-01-01T00:00:00Z", false},
		{10, "damaged", "renewed", false},
		{20, "damaged", "renewed", true},
		{21, long, "renewed", false},
		{50, long, "renewed", false},
		{51, long, "renewed", true},
	} {
		if got := observer.expired(step.value, step.renewed, start.Add(time.Duration(step.at)*time.Second)); got != step.expired {
			t.Errorf("after %d seconds: expired is %t", step.at, got)
		}
	}
}
