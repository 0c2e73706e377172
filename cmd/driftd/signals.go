package main

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// stopTimeout is how long a command gets to end after a signal. A write to a full
// pipe, a read of a file or a last request may never return.
const stopTimeout = 2500 * time.Millisecond

// busy is full while work runs that must not be left half done, and once the program is about to exit.
var busy = make(chan struct{}, 1)

// uninterrupted runs work that the first signal does not cut short.
func uninterrupted(work func()) {
	busy <- struct{}{}
	defer func() { <-busy }()
	work()
}

// awaitStop returns when a command that got a signal has had its time. No uninterrupted work starts after that.
func awaitStop() {
	uninterrupted(func() {}) // the command then still has time to say what it did
	time.Sleep(stopTimeout)
	busy <- struct{}{}
}

// outliveReaders makes a write to a closed output an error, so that it ends no deploy or daemon half way.
// Unlike an ignored signal, a handler does not pass to child processes.
func outliveReaders() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }
