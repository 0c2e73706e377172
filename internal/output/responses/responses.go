// Package responses bounds the memory of an HTTP route whose answers are costly to make.
package responses

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"sync"
	"time"
)

// maxUnread is how many rendered answers may wait for their clients to read them.
const maxUnread = 16

// Limiter renders one answer at a time, and keeps only its bytes while the client
// reads, however many clients stall. The zero value is ready to use.
type Limiter struct {
	rendering sync.Mutex

	mu     sync.Mutex
	unread []*http.ResponseController // oldest first
}

// Serve answers with what render writes.
func (l *Limiter) Serve(w http.ResponseWriter, r *http.Request, render func(http.ResponseWriter)) {
	answer := &bufferedResponse{header: w.Header()}
	func() {
		l.rendering.Lock()
		defer l.rendering.Unlock()
		if r.Context().Err() == nil { // the client may have left while it waited
			render(answer)
		}
	}()
	client := http.NewResponseController(w)
	l.add(client)
	defer l.remove(client)
	w.WriteHeader(cmp.Or(answer.status, http.StatusOK))
	_, _ = answer.body.WriteTo(w) // an error means that the client has gone
}

// add disconnects the slowest client rather than refuse the newest, so that
// stalled clients cannot lock the others out.
func (l *Limiter) add(client *http.ResponseController) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.unread) == maxUnread {
		_ = l.unread[0].SetWriteDeadline(time.Now()) // fails only if the connection is already closed
		l.unread = slices.Delete(l.unread, 0, 1)
	}
	l.unread = append(l.unread, client)
}

func (l *Limiter) remove(client *http.ResponseController) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.unread = slices.DeleteFunc(l.unread, func(c *http.ResponseController) bool { return c == client })
}

// bufferedResponse is an http.ResponseWriter that never blocks.
type bufferedResponse struct {
	header http.Header
	status int
	body   bytes.Buffer
}

func (b *bufferedResponse) Header() http.Header         { return b.header }
func (b *bufferedResponse) WriteHeader(status int)      { b.status = status }
func (b *bufferedResponse) Write(p []byte) (int, error) { return b.body.Write(p) }
