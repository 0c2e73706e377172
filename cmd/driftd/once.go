package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/report"
)

// onceFlags are those of the commands that compare once: check, accept and adopt.
type onceFlags struct {
	engine  engine.Options
	timeout time.Duration
}

func (f *onceFlags) register(flags *pflag.FlagSet) {
	registerJudging(flags, &f.engine)
	flags.DurationVar(&f.timeout, "timeout", 0, "give up on the comparison after this long (default: never)")
}

// comparison is the outcome of comparing once. Its engine still answers for each verdict.
type comparison struct {
	cluster *cluster
	engine  *engine.Engine
	report  *report.Report
}

// compare judges every object, and hands the outcome to use. After the timeout, that has the verdicts so far and an error.
func (f *onceFlags) compare(cmd *cobra.Command, g *options, paths []string, use func(comparison) error) error {
	if f.timeout < 0 {
		return fmt.Errorf("--timeout %s: want 0s or more", f.timeout)
	}
	desired, c, err := g.open(cmd, paths, readOnce)
	if err != nil {
		return err
	}
	judging, err := g.engineOptions(c, f.engine)
	if err != nil {
		return err
	}
	scanning, err := g.scanOptions(paths)
	if err != nil {
		return err
	}
	e := engine.New(judging)
	ctx, cancel := context.WithCancel(cmd.Context())
	defer cancel()
	// The report is taken before the engine stops, as stopping makes errors of its own.
	partial := make(chan *report.Report, 1)
	stopTimer := func() bool { return true }
	if f.timeout > 0 {
		stopTimer = time.AfterFunc(f.timeout, func() { partial <- e.Report(); cancel() }).Stop
	}
	endProgress := showProgress(cmd.ErrOrStderr(), func() int { return len(e.Report().Objects) })
	stop, err := judgeOnce(ctx, e, desired)
	defer stop()
	var r *report.Report
	if err == nil {
		r, err = scanOnce(ctx, e, judging, scanning)
	}
	endProgress()

	if !stopTimer() {
		r := <-partial
		r.Errors = append(r.Errors, report.Error{Reason: "Timeout",
			Message: fmt.Sprintf("--timeout %s passed before every object was judged; those without a verdict are left out", f.timeout)})
		return use(comparison{c, e, r})
	}
	if err != nil {
		return err
	}
	g.annotate(r, c, f.engine)
	return use(comparison{c, e, r})
}

// showProgress keeps one line on a terminal up to date, from the first second on. Calling end erases it.
func showProgress(w io.Writer, judged func() int) (end func()) {
	if file, ok := w.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) || os.Getenv("TERM") == "dumb" {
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
				fmt.Fprintf(w, "%scomparing: %d objects judged, %s", erase, judged(), time.Since(start).Round(time.Second))
			}
		}
	}()
	return func() { close(done); <-ended }
}
