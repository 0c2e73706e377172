package daemon

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/driftd/driftd/internal/config"
	"github.com/driftd/driftd/internal/detect/baseline"
	"github.com/driftd/driftd/internal/report"
)

const (
	reasonBadConfig   = "ConfigInvalid"   // --config no longer loads, so its last good version stays
	reasonBadBaseline = "BaselineInvalid" // the baseline no longer loads, so its last good version stays
)

// pollInterval is how often the files are looked at. Polling also follows a mounted ConfigMap, whose links are swapped.
const pollInterval = 250 * time.Millisecond

// Reloading is the part that reads --config and --baseline again as they change, and ends an acceptance on time.
type Reloading struct {
	// Config is the configuration in force, and Baseline the baseline, or nil. Annotate adds to a complete report.
	Config   config.Config
	Baseline *baseline.Current
	Annotate func(*report.Report)

	config, baseline *followedFile
	// configMapChanged is set when a baseline in the cluster has been replaced, until the objects are compared again.
	configMapChanged atomic.Bool
}

// NewReloading notes how the files stand, so call it before they are first read. An empty path is not followed.
func NewReloading(configPath, baselinePath string) *Reloading {
	return &Reloading{config: follow(configPath, reasonBadConfig), baseline: follow(baselinePath, reasonBadBaseline)}
}

func (r *Reloading) wire(d *daemon) error {
	d.annotators = append(d.annotators, func(current *report.Report) {
		for _, f := range []*followedFile{r.config, r.baseline} {
			if err := f.failure.Load(); err != nil {
				current.Errors = append(current.Errors, *err)
			}
		}
		select {
		case <-d.ready:
			r.Annotate(current)
		default:
		}
	})
	if r.Baseline != nil {
		if configMap, ok := r.Baseline.Source.(baseline.ConfigMap); ok {
			r.watch(d, configMap)
		}
	}
	if r.config.path != "" || r.Baseline != nil {
		d.tasks = append(d.tasks, untilStopped(func(ctx context.Context) { r.run(ctx, d) }))
	}
	return nil
}

func (r *Reloading) run(ctx context.Context, d *daemon) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	nextExpiry := func(after time.Time) (next time.Time) {
		if r.Baseline != nil {
			next = r.Baseline.Load().NextExpiry(after)
		}
		return next
	}
	// The engine may have begun before this task did.
	for expiry := nextExpiry(time.Now().Add(-time.Minute)); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now, before := time.Now(), r.Config
		reconfigured := r.config.reload(d.Log, func(path string) error {
			next, err := config.Read(path)
			if err == nil {
				next.Strict, next.GitOps = r.Config.Strict, r.Config.GitOps
				r.Config = next
				d.engine.Comparator().SetOptions(next.Options)
			}
			return err
		})
		reaccepted := r.baseline.reload(d.Log, func(string) error {
			next, err := r.Baseline.Source.Load(ctx)
			if err == nil {
				r.Baseline.Store(next)
			}
			return err
		})
		if r.configMapChanged.Swap(false) || reconfigured || reaccepted || !expiry.IsZero() && !now.Before(expiry) {
			expiry = nextExpiry(now)
			for _, listener := range d.onReload {
				listener(before, r.Config)
			}
			d.engine.Reevaluate()
		}
	}
}

// followedFile is a file that is read again once it has changed and come to rest.
type followedFile struct {
	path, reason string
	// loaded is how the file stood when it was last read, and seen how it stood at the last look. Nil is no file.
	loaded, seen os.FileInfo
	failure      atomic.Pointer[report.Error]
}

func follow(path, reason string) *followedFile {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		path = "" // a pipe can be read only once
	}
	return &followedFile{path: path, reason: reason, loaded: info, seen: info}
}

// reload calls load if the file has changed, and reports whether that succeeded. It waits for two looks to
// agree: a file that is being written in place may be empty, which is valid and would accept nothing.
func (f *followedFile) reload(log *slog.Logger, load func(path string) error) bool {
	if f.path == "" {
		return false
	}
	previous := f.seen
	f.seen, _ = os.Stat(f.path) // load will name the error
	if !unchanged(f.seen, previous) || unchanged(f.seen, f.loaded) {
		return false
	}
	f.loaded = f.seen
	err := fmt.Errorf("%s: not a regular file", f.path) // a pipe may never end
	if f.seen == nil || f.seen.Mode().IsRegular() {
		err = load(f.path)
	}
	if err != nil {
		f.failure.Store(&report.Error{Reason: f.reason, Message: err.Error() + "\nthe last good version stays in force"})
		log.Error("could not reload a file, and kept its last good version", "file", f.path, "error", err)
		return false
	}
	f.failure.Store(nil)
	log.Info("reloaded", "file", f.path)
	return true
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
