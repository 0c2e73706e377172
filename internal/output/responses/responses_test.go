package responses

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// stalledClient reads nothing: a write to it blocks until its deadline is set.
type stalledClient struct {
	*httptest.ResponseRecorder
	deadline chan struct{}
}

func (c stalledClient) Write([]byte) (int, error) {
	<-c.deadline
	return 0, os.ErrDeadlineExceeded
}

func (c stalledClient) SetWriteDeadline(time.Time) error {
	close(c.deadline)
	return nil
}

func TestStalledScrapesAreBoundedAndLockNobodyOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rs Limiter
		var held atomic.Int32
		serve := func(w http.ResponseWriter) {
			held.Add(1)
			defer held.Add(-1)
			rs.Serve(w, httptest.NewRequest(http.MethodGet, "/metrics", nil), func(w http.ResponseWriter) { _, _ = io.WriteString(w, "answer") })
		}
		for range 100 {
			go serve(stalledClient{httptest.NewRecorder(), make(chan struct{})})
		}
		synctest.Wait()
		if n := held.Load(); n != maxUnread {
			t.Errorf("%d answers are held, want %d", n, maxUnread)
		}
		prompt := httptest.NewRecorder()
		serve(prompt)
		if got := prompt.Body.String(); got != "answer" {
			t.Errorf("a client that reads got %q", got)
		}
		rs.mu.Lock()
		defer rs.mu.Unlock()
		for _, client := range rs.unread {
			_ = client.SetWriteDeadline(time.Now())
		}
	})
}
