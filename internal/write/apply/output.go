package apply

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/driftd/driftd/internal/output/text"
)

// output prints lines of text that may come from the cluster. On a terminal it
// keeps a status line beneath them. It is safe for concurrent use.
type output struct {
	results, progress io.Writer
	// width is the terminal's, or 0 if progress does not go to one.
	width int

	mu   sync.Mutex
	line string
	// err is the first failure to print a result.
	err error
}

func newOutput(results, progress io.Writer) *output {
	o := &output{results: results, progress: progress}
	if file, ok := progress.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil {
			o.width = cmp.Or(width, 80)
		}
	}
	return o
}

func (o *output) result(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.print(o.results, line); err != nil && o.err == nil {
		o.err = fmt.Errorf("print the results: %w", err)
	}
}

func (o *output) note(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	_ = o.print(o.progress, line) // there is nowhere left to say so
}

// status replaces the status line. An empty one removes it.
func (o *output) status(line string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.width > 0 {
		runes := []rune(text.Safe(line))
		o.line = string(runes[:min(len(runes), o.width-1)]) // a line that wraps cannot be erased
		o.draw(o.line)
	}
}

func (o *output) print(w io.Writer, line string) error {
	if o.line != "" {
		o.draw("")
		defer o.draw(o.line)
	}
	_, err := fmt.Fprintln(w, text.Safe(line))
	return err
}

func (o *output) draw(line string) { _, _ = io.WriteString(o.progress, "\r\x1b[K"+line) }
