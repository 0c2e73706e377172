package repair

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"
	"unique"

	"github.com/driftd/driftd/internal/detect/attribution"
	"github.com/driftd/driftd/internal/detect/engine"
	"github.com/driftd/driftd/internal/fields"
	"github.com/driftd/driftd/internal/report"
	"github.com/driftd/driftd/internal/source"
	"github.com/driftd/driftd/internal/write/pause"
	"github.com/driftd/driftd/pkg/compare"
	"github.com/driftd/driftd/pkg/manifest"
	"github.com/driftd/driftd/pkg/object"
	"github.com/driftd/driftd/pkg/remediate"
)

// world stands in for the engine, the writer and the pauses. Its ConfigMaps are declared blue.
type world struct {
	Writer
	t          *testing.T
	controller *Controller
	comparator *compare.Comparator
	policy     source.Policy
	ready      chan struct{}
	listener   func(report.Change)
	start      time.Time

	mu         sync.Mutex
	verdicts   map[object.ID]engine.Verdict
	version    int
	pause      *pause.Pause
	writeError error
	repairs    []time.Duration // when each was attempted
}

const declaredBlue = `{"data":{"colour":"blue"}}`

// simulate runs a leading Controller on a fake clock. Before is played ahead of the engine's readiness.
func simulate(t *testing.T, options Options, before, story func(*world)) {
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, comparator: compare.New(compare.Options{}), ready: make(chan struct{}), start: time.Now(), verdicts: map[object.ID]engine.Verdict{}}
		options.Engine, options.Writer, options.Pauses = w, w, w
		options.Log, options.OnRepair = slog.New(slog.DiscardHandler), func(report.Repair, string) {}
		w.controller = New(options)
		ctx, stop := context.WithCancel(t.Context())
		var running sync.WaitGroup
		defer running.Wait()
		defer stop()
		running.Go(func() { w.controller.Run(ctx) })
		running.Go(func() { w.controller.Lead(ctx) })
		before(w)
		close(w.ready)
		synctest.Wait()
		story(w)
	})
}

func configMap(name string) object.ID {
	return object.ID{Kind: "ConfigMap", Namespace: "shop", Name: name}
}

func (w *world) paint(name, colour, manager string) {
	w.mu.Lock()
	w.version++
	id := configMap(name)
	before := w.verdicts[id]
	v := engine.Verdict{Current: true, Manifest: &manifest.Object{}, Policy: &w.policy,
		Object: &report.Object{APIVersion: "v1", Kind: id.Kind, Namespace: id.Namespace, Name: name, State: report.InSync},
		Input: compare.Input{ID: id, APIVersion: "v1", Desired: []byte(declaredBlue), Live: &object.Live{
			ResourceVersion: fmt.Sprint(w.version), Body: fmt.Appendf(nil, `{"data":{"colour":%q}}`, colour),
			Managers: []object.Manager{{Name: manager, Operation: "Update", APIVersion: "v1", Fields: unique.Make(`{"f:data":{"f:colour":{}}}`)}}}}}
	var err error
	if v.Result, err = w.comparator.Compare(v.Input); err != nil {
		w.t.Error(err)
	}
	step := attribution.Step{Author: attribution.Unseen}
	if before.Object != nil {
		step.Author = attribution.AuthorOf(w.comparator.Trace(v.Input, before.Input.Live))
	}
	if v.History = before.History.Next(v.Result, step); v.History != nil {
		v.Object.State = report.Drifted
	}
	w.verdicts[id] = v
	w.mu.Unlock()
	w.listener(report.Change{Before: before.Object, After: v.Object})
}

func (w *world) Subscribe(listener func(report.Change))  { w.listener = listener }
func (w *world) Ready() <-chan struct{}                  { return w.ready }
func (w *world) Comparator() *compare.Comparator         { return w.comparator }
func (w *world) Follow(object.ID)                        {}
func (w *world) Unfollow(object.ID)                      {}
func (w *world) List(time.Time) ([]pause.Pause, []error) { return nil, nil }

func (w *world) Protect(context.Context, remediate.Target, fields.Protection) error { return nil }

func (w *world) Compare(engine.Verdict, *object.Live) (compare.Result, error) {
	return compare.Result{}, nil
}

func (w *world) Verdict(id object.ID) (engine.Verdict, bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	v, ok := w.verdicts[id]
	return v, ok
}

func (w *world) Run(context.Context, func()) {}

func (w *world) Covering(_ object.ID, now time.Time) (p *pause.Pause, _ error) {
	w.change(func() { p = w.pause })
	if p != nil && !now.Before(p.Until) {
		p = nil
	}
	return p, nil
}

func (w *world) FetchCovering(_ context.Context, id object.ID) (*pause.Pause, error) {
	return w.Covering(id, time.Now())
}

func (w *world) Repair(_ context.Context, t remediate.Target, _ []compare.Finding) (_ remediate.Outcome, err error) {
	w.change(func() { w.repairs, err = append(w.repairs, time.Since(w.start)), w.writeError })
	if err != nil {
		return remediate.Outcome{}, err
	}
	w.paint(t.Input.ID.Name, "blue", "helm")
	v, _ := w.Verdict(t.Input.ID)
	return remediate.Outcome{Live: v.Input.Live}, nil
}

func (w *world) change(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
}

func (w *world) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (w *world) attempts() (times []time.Duration) {
	synctest.Wait()
	w.change(func() { times = slices.Clone(w.repairs) })
	return times
}

func (w *world) expect(attempts, says string) {
	w.t.Helper()
	if got := fmt.Sprint(w.attempts()); got != attempts {
		w.t.Errorf("attempts at %s, want %s", got, attempts)
	}
	v, _ := w.Verdict(configMap("a"))
	r := &report.Report{Objects: []*report.Object{v.Object}}
	if w.controller.Annotate(r); !strings.Contains(fmt.Sprint(r.Objects[0].Remediation), says) {
		w.t.Errorf("the report says %v, want %q", r.Objects[0].Remediation, says)
	}
}

func deployed(w *world) { w.paint("a", "blue", "helm") }

func TestWhenAnEditIsRepaired(t *testing.T) {
	answer := func(code int) func(*world) {
		return func(w *world) { w.writeError = &remediate.Error{Code: code, Message: "no"} }
	}
	for _, c := range []struct {
		name           string
		setup          func(*world)
		attempts, says string
	}{
		{"after the grace period", func(*world) {}, "[10s]", ""},
		{"once a pause has ended", func(w *world) { w.pause = &pause.Pause{Until: w.start.Add(time.Minute)} }, "[1m0s]", ""},
		{"ever more slowly after failures", answer(http.StatusBadGateway), "[10s 11s 13s 17s 25s 41s 1m13s 2m17s 4m25s 8m41s 13m41s 18m41s]", "will try again: no"},
		{"once if it is refused", answer(http.StatusForbidden), "[10s]", "refused no"},
		{"never in a dry run", func(w *world) { w.controller.DryRun = true }, "[]", "dry run: would restore .data.colour"},
		{"never in a read-only application", func(w *world) { w.policy.ReadOnly = "it is suspended" }, "[]", "it is suspended"},
		{"never outside a record's namespace", func(w *world) { w.policy.ConfinedTo = "other" }, "[]", "--helm-trust"},
		{"never once a newer release has begun", func(w *world) {
			w.policy.Current = func(context.Context) (bool, error) { return false, nil }
		}, "[]", "a newer release has begun"},
		{"never if that cannot be asked", func(w *world) {
			w.policy.Current = func(context.Context) (bool, error) { return true, errors.New("timeout") }
		}, "[]", "timeout"},
		{"never during a release, or after one has failed", func(w *world) { w.policy.Upcoming = &manifest.Snapshot{} }, "[]", "a newer revision"},
		{"never if its deployer heals it", func(w *world) { w.policy.HealedBy = "Argo CD" }, "[]", "Argo CD puts it back"},
	} {
		for _, mode := range []Mode{Edits, All} {
			t.Run(string(mode)+"/"+c.name, func(t *testing.T) {
				simulate(t, Options{Mode: mode, Grace: 10 * time.Second, PerMinute: 120}, func(w *world) { c.setup(w); deployed(w) }, func(w *world) {
					w.paint("a", "red", "k9s")
					w.pass(20 * time.Minute)
					w.expect(c.attempts, c.says)
				})
			})
		}
	}
}

func TestFightBacksOffUpToAnHourAndEndsAfterTenMinutes(t *testing.T) {
	simulate(t, Options{Mode: Edits, PerMinute: 120}, deployed, func(w *world) {
		undoAndWait := func() time.Duration {
			n, start := len(w.attempts()), time.Now()
			for w.paint("a", "red", "curl"); len(w.attempts()) == n; {
				w.pass(5 * time.Second)
			}
			return time.Since(start)
		}
		var waits []time.Duration
		for range 15 {
			waits = append(waits, undoAndWait())
		}
		w.pass(fightResetAfter - time.Second)
		waits = append(waits, undoAndWait())
		w.pass(fightResetAfter)
		waits = append(waits, undoAndWait())
		const want = "[0s 0s 0s 5s 10s 20s 40s 1m20s 2m40s 5m20s 10m40s 21m20s 42m40s 1h0m0s 1h0m0s 50m5s 0s]"
		if got := fmt.Sprint(waits); got != want {
			t.Errorf("waited %s, want %s", got, want)
		}
	})
}

func TestRateLimitSpansObjects(t *testing.T) {
	simulate(t, Options{Mode: All, PerMinute: 1, Limit: 20}, func(w *world) {
		for _, name := range []string{"a", "b", "c"} {
			w.paint(name, "red", "kubectl-edit")
		}
	}, func(w *world) {
		w.pass(time.Hour)
		w.expect("[0s 1m0s 2m0s]", "")
	})
}

func TestTooManyAtTheStart(t *testing.T) {
	for _, c := range []struct {
		name                string
		drifted, inSync     int
		afterStart, suspend bool
	}{
		{name: "more than the limit", drifted: 4, inSync: 9, suspend: true},
		{name: "only the limit", drifted: 3},
		{name: "a later change", drifted: 4, afterStart: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			paint := func(w *world, from, to int, colour string) {
				for i := from; i < to; i++ {
					w.paint(string(rune('a'+i)), colour, map[string]string{"blue": "helm", "red": "k9s"}[colour])
				}
			}
			simulate(t, Options{Mode: All, Grace: time.Second, PerMinute: 120, Limit: 3}, func(w *world) {
				paint(w, 0, c.drifted, map[bool]string{true: "blue", false: "red"}[c.afterStart])
				paint(w, c.drifted, c.drifted+c.inSync, "blue")
			}, func(w *world) {
				paint(w, 0, c.drifted, "red")
				w.pass(time.Hour)
				if c.suspend {
					w.expect("[]", "too_many 4 objects")
					paint(w, 0, 1, "blue")
					c.drifted--
					w.pass(time.Hour)
				}
				if got := len(w.attempts()); got != c.drifted {
					t.Errorf("%d repairs, want %d", got, c.drifted)
				}
			})
		})
	}
}
