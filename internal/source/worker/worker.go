// Package worker runs work whose cost the input decides, such as a kustomize
// build, in child processes of this same program. A child ends itself at a limit
// on memory or processor time, so bad input costs one job and never the daemon.
//
// A child has none of its parent's environment and no HTTP client, and its standard error is dropped.
// It serves one job after another, and is stopped once it has been idle for a while.
package worker

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/semaphore"
)

// Job is one kind of work. Its package must call Serve from an init function.
// In and Out travel as gob, so only their exported fields count.
type Job[In, Out any] struct {
	// Name is unique among jobs. ps shows a child as "driftd-worker NAME".
	Name string
	// CPU limits the processor time of one run, so that a busy machine fails nothing.
	CPU time.Duration
	// Do runs in the child. Only the text of its error comes back.
	Do func(In, Open) (Out, error)
}

// Open lets a job read from its caller's files. If the caller cannot, it ends the job.
type Open func(path string) File

// reader is the caller's side of Open.
type reader = func(path string) (File, error)

// File is what a path leads to. It is the zero File if nothing is there.
type File struct {
	// Path has no links in it.
	Path  string
	IsDir bool
	Data  []byte
}

var (
	// ErrLimit matches the error of a job that passed a limit or crashed. The same input will do so again.
	ErrLimit = errors.New("a worker was stopped at a limit")
	// ErrUnavailable matches the error of a job that had no fair run, and may succeed later.
	ErrUnavailable = errors.New("the worker process failed")

	errMemory = errors.New("more memory is needed")
)

type limitError string

func (e limitError) Error() string { return string(e) }

func (limitError) Is(target error) bool { return target == ErrLimit }

// Only one job at a time may use fullMemory. Many applications can share one bad
// input, and together their workers must stay within the pod's limit.
const (
	fullMemory   = 512 << 20
	sharedMemory = 128 << 20
	maxRunning   = 3
	// maxResult bounds what a job can make its caller hold.
	maxResult = 64 << 20
)

var (
	running       = semaphore.NewWeighted(int64(min(runtime.GOMAXPROCS(0)+1, maxRunning)))
	hasFullMemory = semaphore.NewWeighted(1)
)

// Run does the job in a child, which it kills if ctx ends. open may be nil for a job
// that reads no files. It is called on this goroutine, and its error ends the job.
func (j Job[In, Out]) Run(ctx context.Context, in In, open reader) (Out, error) {
	var out Out
	input, err := encode(in)
	if err != nil {
		return out, err
	}
	output, err := schedule(ctx, j.Name, request{Input: input, CPU: j.CPU}, open)
	if err != nil {
		return out, err
	}
	err = decode(output, &out)
	return out, err
}

// schedule runs a request with the full memory if that is free. Otherwise it tries with
// sharedMemory, and waits for the full memory only if that is not enough.
func schedule(ctx context.Context, name string, r request, open reader) ([]byte, error) {
	if running.Acquire(ctx, 1) != nil {
		return nil, interrupted(ctx)
	}
	defer running.Release(1)

	if !hasFullMemory.TryAcquire(1) {
		r.Memory = sharedMemory
		output, err := run(ctx, name, r, open)
		if !errors.Is(err, errMemory) {
			return output, err
		}
		if hasFullMemory.Acquire(ctx, 1) != nil {
			return nil, interrupted(ctx)
		}
	}
	defer hasFullMemory.Release(1)
	r.Memory = fullMemory
	output, err := run(ctx, name, r, open)
	if errors.Is(err, errMemory) {
		return nil, limitError(fmt.Sprintf("it needs more than %d MiB of memory", fullMemory>>20))
	}
	return output, err
}

func interrupted(ctx context.Context) error {
	return fmt.Errorf("it was interrupted: %w", context.Cause(ctx))
}

// request starts a job in a child.
type request struct {
	Input  []byte
	CPU    time.Duration
	Memory uint64
}

// reply is a child's message. Either it asks for the File at Open, or it ends the job.
type reply struct {
	Open   string
	Done   bool
	Output []byte
	Err    string
}

func encode(value any) ([]byte, error) {
	var buffer bytes.Buffer
	err := gob.NewEncoder(&buffer).Encode(value)
	return buffer.Bytes(), err
}

func decode(data []byte, into any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(into) }
