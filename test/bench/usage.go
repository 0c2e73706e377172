package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// cpu returns the time that a process's threads have spent running.
func cpu(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		content, _ := os.ReadFile(thread) // it may just have ended
		running, _, _ := strings.Cut(string(content), " ")
		nanoseconds, _ := strconv.ParseInt(running, 10, 64)
		total += time.Duration(nanoseconds)
	}
	return total
}

// cpuOf is cpu for a command that has ended.
func cpuOf(cmd *exec.Cmd) time.Duration {
	return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
}

// peakMiB returns a process's highest resident memory so far, or 0 once it has ended.
// The figure from wait4 would not do: it starts at the parent's.
func peakMiB(pid int) float64 { return statusMiB(pid, "VmHWM") }

// statusMiB returns one of the sizes in a process's status file.
func statusMiB(pid int, name string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(name + `:\s*(\d+)`).FindSubmatch(status)
	if match == nil {
		return 0
	}
	kib, _ := strconv.ParseFloat(string(match[1]), 64)
	return kib / 1024
}

// sum adds up the series of a metric whose line holds this text.
func sum(exposition, metric, holding string) (total float64) {
	for line := range strings.Lines(exposition) {
		if rest, ok := strings.CutPrefix(line, metric); ok && (rest[0] == '{' || rest[0] == ' ') && strings.Contains(rest, holding) {
			value, _ := strconv.ParseFloat(strings.TrimSpace(rest[strings.LastIndexByte(rest, ' '):]), 64)
			total += value
		}
	}
	return total
}

// requests returns how many the API server has served, its own included.
func (b *bench) requests(ctx context.Context) (float64, error) {
	exposition, err := b.api.Get().AbsPath("/metrics").SetHeader("Accept", "text/plain").DoRaw(ctx)
	return sum(string(exposition), "apiserver_request_total", ""), err
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
