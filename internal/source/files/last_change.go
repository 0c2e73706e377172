package files

import (
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/driftd/driftd/internal/source/git"
)

// kubeletCopy matches the folder into which the kubelet writes a ConfigMap's files, anew for every pod.
var kubeletCopy = regexp.MustCompile(`/\.\.\d{4}(_\d\d){5}\.\d+/`)

// lastChangeOf returns the [manifest.Origin.LastChange] of what is built from these files.
func lastChangeOf(files ...string) func() time.Time {
	return sync.OnceValue(func() time.Time {
		if slices.ContainsFunc(files, kubeletCopy.MatchString) {
			return time.Time{}
		}
		return git.LastChange(files...)
	})
}
