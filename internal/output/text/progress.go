package text

import (
	"fmt"
	"io"
	"time"
)

// Progress keeps one line on a terminal up to date, from the first second on. Calling end erases it.
func Progress(w io.Writer, judged func() int) (end func()) {
	if !isTerminal(w) {
		return func() {}
	}
	const eraseLine = "\r\x1b[K"
	start, done, ended := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		for erase := ""; ; erase = eraseLine {
			select {
			case <-done:
				fmt.Fprint(w, erase)
				return
			case <-time.After(time.Second):
				elapsed := time.Since(start).Round(time.Second)
				fmt.Fprintf(w, "%scomparing: %d objects judged, %s", erase, judged(), elapsed)
			}
		}
	}()
	return func() { close(done); <-ended }
}
