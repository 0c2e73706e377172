package main

import (
	"os"
	"os/signal"
	"syscall"
)

// outliveReaders makes a write to a closed output an error, so that it ends no deploy or daemon half way.
// Unlike an ignored signal, a handler does not pass to child processes.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
