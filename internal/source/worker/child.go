package worker

import (
	"encoding/gob"
	"errors"
	"net/http"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// childName is a child's argv[0].
const childName = "driftd-worker"

// How a child exits.
const (
	exitPanic  = 2 // the Go runtime's status
	exitParent = 10
	exitCPU    = 11
	exitMemory = 12
	exitResult = 13
)

// ErrOffline is the error of every HTTP request in a child.
var ErrOffline = errors.New("a worker fetches nothing")

type offline struct{}

func (offline) RoundTrip(*http.Request) (*http.Response, error) { return nil, ErrOffline }

// Serve never returns if this process is a child that was started for j. Calling it from
// init, and not from main, means that no program or test that runs j can forget to serve it.
func (j Job[In, Out]) Serve() {
	if len(os.Args) != 2 || os.Args[0] != childName || os.Args[1] != j.Name {
		return
	}
	http.DefaultTransport = offline{}
	debug.SetMaxStack(64 << 20)
	c := child{send: gob.NewEncoder(os.Stdout), receive: gob.NewDecoder(os.Stdin), parent: os.Getppid()}
	os.Stdout = os.Stderr // so that a library's output cannot corrupt a reply

	// During init the main goroutine is tied to its thread, which makes each switch slow.
	go c.serve(func(input []byte) ([]byte, error) {
		var in In
		if err := decode(input, &in); err != nil {
			return nil, err
		}
		out, err := j.Do(in, c.open)
		if err != nil {
			return nil, err
		}
		return encode(out)
	})
	select {}
}

// child is the child's end of the pipes to its parent.
type child struct {
	send    *gob.Encoder
	receive *gob.Decoder
	parent  int
}

func (c child) serve(do func(input []byte) ([]byte, error)) {
	for {
		var r request
		exitOnError(c.receive.Decode(&r))
		debug.SetMemoryLimit(int64(r.Memory / 4 * 3))
		done := make(chan struct{})
		go c.enforce(r, done)
		output, err := do(r.Input)
		close(done)

		result := reply{Done: true, Output: output}
		if err != nil {
			result.Err = err.Error()
		}
		if len(output) > maxResult {
			os.Exit(exitResult)
		}
		exitOnError(c.send.Encode(result))
		if memoryInUse() > sharedMemory/2 {
			debug.FreeOSMemory() // or it would count against the next job
		}
	}
}

func (c child) open(path string) (file File) {
	exitOnError(c.send.Encode(reply{Open: path}))
	exitOnError(c.receive.Decode(&file))
	return file
}

// exitOnError takes the error of a pipe, which means that the parent has gone.
func exitOnError(err error) {
	if err != nil {
		os.Exit(exitParent)
	}
}

// enforce ends the process at a limit, or if its parent is killed, until done is closed.
func (c child) enforce(r request, done <-chan struct{}) {
	deadline := cpuTime() + r.CPU
	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-done:
			return
		case <-ticker.C:
		}
		switch {
		case memoryInUse() > r.Memory:
			os.Exit(exitMemory)
		case cpuTime() > deadline:
			os.Exit(exitCPU)
		case os.Getppid() != c.parent:
			os.Exit(exitParent)
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
