package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

var testJob = Job[[]string, string]{Name: "test", CPU: time.Minute, Do: do}

//nolint:gochecknoinits // See Job.Serve.
func init() { testJob.Serve() }

func do(words []string, open Open) (string, error) {
	switch words[0] {
	case "pid":
		return strconv.Itoa(os.Getpid()), nil
	case "environment":
		return strings.Join(os.Environ(), " "), nil
	case "get":
		response, err := http.Get(words[1]) //nolint:noctx // It must fail at once.
		if err != nil {
			return "", err
		}
		return response.Status, response.Body.Close()
	case "read":
		fmt.Println("a library's chatter")
		return string(open(words[1]).Data), nil
	case "read and hold":
		open("started")
		fallthrough
	case "hold":
		mebibytes, _ := strconv.Atoi(words[1])
		var held [][]byte
		for range mebibytes {
			held = append(held, bytes.Repeat([]byte{1}, 1<<20))
		}
		// The limit is sampled, so the memory must be held for a few samples.
		for start := cpuTime(); cpuTime()-start < 100*time.Millisecond; {
			memoryInUse()
		}
		return strconv.Itoa(len(held)), nil
	case "return":
		return strings.Repeat("x", maxResult+1), nil
	case "recurse":
		text, err := do(words, open)
		return text + ".", err
	case "die":
		return "", syscall.Kill(os.Getpid(), syscall.SIGKILL)
	}
	for {
		open("still running")
	}
}

func noFiles(string) (File, error) { return File{}, nil }

func result(t *testing.T, words ...string) string {
	t.Helper()
	out, err := testJob.Run(t.Context(), words, noFiles)
	if err != nil {
		t.Fatalf("%v: %v", words, err)
	}
	return out
}

func isAlive(pid string) bool {
	id, _ := strconv.Atoi(pid)
	return syscall.Kill(id, 0) == nil
}

func TestARunawayJobIsEndedAndTheNextOneRuns(t *testing.T) {
	for want, c := range map[string]struct {
		words []string
		cpu   time.Duration
		is    error
	}{
		"did not finish within 200ms": {[]string{"loop"}, 200 * time.Millisecond, ErrLimit},
		"more than 512 MiB":           {[]string{"hold", "2000"}, time.Minute, ErrLimit},
		"larger than 64 MiB":          {[]string{"return"}, time.Minute, ErrLimit},
		"refer to itself":             {[]string{"recurse"}, time.Minute, ErrLimit},
		"signal: killed":              {[]string{"die"}, time.Minute, ErrUnavailable},
	} {
		job := testJob
		job.CPU = c.cpu
		if _, err := job.Run(t.Context(), c.words, noFiles); !errors.Is(err, c.is) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", c.words, err, want)
		}
		result(t, "pid")
	}
}

func TestAChildIsReusedAndStoppedWhenIdle(t *testing.T) {
	usual := idle.timeout
	defer func() { idle.timeout = usual }()
	idle.timeout = time.Hour
	first := result(t, "pid")
	idle.timeout = time.Millisecond
	if second := result(t, "pid"); second != first {
		t.Fatalf("the jobs ran in %s and %s", first, second)
	}
	for deadline := time.Now().Add(time.Minute); isAlive(first); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the idle child is still there")
		}
	}
}

func TestCancellingKillsTheChild(t *testing.T) {
	pid := result(t, "pid")
	ctx, cancel := context.WithCancel(t.Context())
	_, err := testJob.Run(ctx, []string{"loop"}, func(string) (File, error) {
		cancel()
		return File{}, nil
	})
	if !errors.Is(err, context.Canceled) || isAlive(pid) {
		t.Errorf("got %v, and the child is alive: %v", err, isAlive(pid))
	}
}

func TestOnlyOneJobAtATimeIsLarge(t *testing.T) {
	if !hasFullMemory.TryAcquire(1) {
		t.Fatal("another job has the full memory")
	}
	result(t, "hold", "1")
	r := request{CPU: time.Minute, Memory: sharedMemory}
	r.Input, _ = encode([]string{"hold", "150"})
	if _, err := run(t.Context(), testJob.Name, r, nil); !errors.Is(err, errMemory) {
		t.Errorf("beside a large job, another got %v", err)
	}

	// This job starts while the full memory is taken, which is freed once it reads.
	calls := 0
	_, err := testJob.Run(t.Context(), []string{"read and hold", "150"}, func(string) (File, error) {
		calls++
		if calls == 1 {
			hasFullMemory.Release(1)
		}
		return File{}, nil
	})
	if err != nil || calls != 2 {
		t.Errorf("got %v after %d runs, want success at the second", err, calls)
	}
}

func TestAChildHasOnlyWhatItsCallerGives(t *testing.T) {
	t.Setenv("TOKEN", "hush")
	if got := result(t, "environment"); got != strings.Join(childEnv, " ") {
		t.Errorf("the environment is %q", got)
	}
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	if _, err := testJob.Run(t.Context(), []string{"get", server.URL}, nil); err == nil || !strings.Contains(err.Error(), ErrOffline.Error()) {
		t.Errorf("a request got %v", err)
	}

	refused := errors.New("refused")
	open := func(path string) (File, error) {
		if path != "a" {
			return File{}, refused
		}
		return File{Data: []byte("text")}, nil
	}
	if got, err := testJob.Run(t.Context(), []string{"read", "a"}, open); got != "text" || err != nil {
		t.Errorf("a read got %q, %v", got, err)
	}
	if _, err := testJob.Run(t.Context(), []string{"read", "b"}, open); !errors.Is(err, refused) {
		t.Errorf("a refused read got %v", err)
	}
}

func TestStopIdleLeavesNoChild(t *testing.T) {
	pid := result(t, "pid")
	StopIdle()
	if isAlive(pid) {
		t.Error("the child is still there")
	}
}
