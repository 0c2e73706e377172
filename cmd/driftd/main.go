// Command driftd tells when a Kubernetes cluster stops matching its manifests.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/driftd/driftd/internal/output/format"
	"github.com/driftd/driftd/internal/output/text"
	"github.com/driftd/driftd/internal/source/worker"
)

const exitTrouble = int(format.Trouble)

// exitError ends the program with a status, after a command has said all there is to say.
type exitError struct{ code int }

func (e exitError) Error() string { return fmt.Sprintf("exit status %d", e.code) }

func main() { os.Exit(execute()) }

func execute() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer worker.StopIdle()
	root, status := newRoot(), exitTrouble
	if cmd, _, _ := root.Find(os.Args[1:]); cmd != nil && cmd.Name() == "run" {
		status = 0
	}
	defer context.AfterFunc(ctx, func() {
		stop() // a second signal ends the program at once
		awaitStop()
		os.Exit(status) // with no message, as standard error may be what blocks
	})()

	err := root.ExecuteContext(ctx)
	var exit exitError
	switch {
	case err == nil:
		return 0
	case errors.As(err, &exit):
		return exit.code
	}
	for line := range strings.Lines(explainUnknownCommand(root, os.Args[1:], err).Error()) {
		fmt.Fprintln(os.Stderr, "driftd:", text.Safe(strings.TrimSuffix(line, "\n")))
	}
	return exitTrouble
}
