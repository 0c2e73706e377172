package daemon

import (
	"io"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/wake"
)

const (
	// maxQueuedLog is enough for a line on each of some tens of thousands of objects that drift at once.
	maxQueuedLog = 8 << 20
	// logFlushTimeout is how long a reader that has stalled may delay an exit.
	logFlushTimeout = time.Second
)

// LogQueue is a writer that never waits, so that a log which nobody reads cannot
// hold up a verdict or an exit. Once it is full it drops whole lines, and says how many.
type LogQueue struct {
	out     io.Writer
	dropped func(lines int)
	queued  wake.Signal
	done    chan struct{}

	mu     sync.Mutex
	buffer []byte
	lost   int
	closed bool
}

// NewLogQueue starts to copy to out. It calls dropped, which may log, once there is room again.
func NewLogQueue(out io.Writer, dropped func(lines int)) *LogQueue {
	q := &LogQueue{out: out, dropped: dropped, queued: wake.NewSignal(), done: make(chan struct{})}
	go q.drain()
	return q
}

// Write takes one line.
func (q *LogQueue) Write(line []byte) (int, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.buffer)+len(line) > maxQueuedLog {
		q.lost++
	} else {
		q.buffer = append(q.buffer, line...)
	}
	q.queued.Send()
	return len(line), nil
}

func (q *LogQueue) drain() {
	defer close(q.done)
	for range q.queued {
		q.mu.Lock()
		lines, lost, closed := q.buffer, q.lost, q.closed
		q.buffer, q.lost = nil, 0
		q.mu.Unlock()
		if lost > 0 {
			q.dropped(lost)
		}
		if len(lines) > 0 {
			_, _ = q.out.Write(lines) // there is nowhere left to say so
		}
		if closed && lost == 0 {
			return
		}
	}
}

// Close waits a moment for what is queued to be written.
func (q *LogQueue) Close() {
	q.mu.Lock()
	q.closed = true
	q.mu.Unlock()
	q.queued.Send()
	select {
	case <-q.done:
	case <-time.After(logFlushTimeout):
	}
}
