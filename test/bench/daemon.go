package main

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

const (
	editsPerSecond = 100
	editSeconds    = 15
	restTime       = 2 * time.Minute
)

// daemon measures `driftd run` on the small fleet and then on the large one.
func (b *bench) daemon(ctx context.Context) error {
	heading("The daemon's start", "objects", "ready after s", "peak RSS MiB", "60 MiB + 5 KiB an object", "time, to small", "RSS, to small")
	var d *running
	var fleet string
	var baseTime, baseMemory float64
	for _, objects := range []int{b.small, b.large} {
		var err error
		if d != nil {
			d.stop()
		}
		if fleet, err = b.fleet(ctx, objects); err != nil {
			return err
		}
		if d, err = b.medianStart(ctx, fleet, objects); err != nil {
			return err
		}
		memory := peakMiB(d.pid())
		if baseTime == 0 {
			baseTime, baseMemory = d.startUp.Seconds(), memory
		}
		fmt.Printf("| %d | %.2f | %.0f | %.0f | %.1fx | %.1fx |\n", objects, d.startUp.Seconds(), memory,
			60+5*float64(objects)/1024, d.startUp.Seconds()/baseTime, memory/baseMemory)
	}
	defer d.stop()

	heading(fmt.Sprintf("The daemon with %d objects", b.large), "", "measured")
	for _, part := range []func(context.Context, *running, string) error{b.rest, b.editOneFile, b.latency, b.driftAll} {
		if err := part(ctx, d, fleet); err != nil {
			return err
		}
	}
	return nil
}

// medianStart starts the daemon three times, and leaves the last running with the median time.
func (b *bench) medianStart(ctx context.Context, fleet string, objects int) (d *running, err error) {
	var times []time.Duration
	for range 3 {
		if d != nil {
			d.stop()
		}
		pause(ctx, 2*time.Second)
		if d, err = b.start(ctx, fleet, objects); err != nil {
			return nil, err
		}
		times = append(times, d.startUp)
	}
	slices.Sort(times)
	d.startUp = times[1]
	return d, nil
}

func (b *bench) rest(ctx context.Context, d *running, _ string) error {
	pause(ctx, 10*time.Second)
	before, err := d.scrape(ctx)
	if err != nil {
		return err
	}
	spent := cpu(d.pid())
	pause(ctx, restTime)
	spent = cpu(d.pid()) - spent
	after, err := d.scrape(ctx)
	const requests = "rest_client_requests_total"
	fmt.Printf("| at rest for %s | %.2f%% of a core, %.0f requests, peak RSS %.0f MiB |\n", restTime,
		100*spent.Seconds()/restTime.Seconds(), sum(after, requests, "")-sum(before, requests, ""), peakMiB(d.pid()))
	return err
}

func (b *bench) editOneFile(ctx context.Context, d *running, fleet string) error {
	last := b.deployed - 1
	spent, start := cpu(d.pid()), time.Now()
	if err := writeFile(filepath.Join(fleet, last.file()), strings.Replace(last.text(), "steady", "eager", 1)); err != nil {
		return err
	}
	judged, err := d.drifted.await(ctx, last.name())
	fmt.Printf("| one file edited | verdict after %d ms, for %d ms of CPU |\n", judged.Sub(start).Milliseconds(), (cpu(d.pid()) - spent).Milliseconds())
	return err
}

// latency times each edit from its acknowledgement to driftd's log line, and to a bare watch's event.
func (b *bench) latency(ctx context.Context, d *running, _ string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	watched, err := b.bareWatch(ctx)
	if err != nil {
		return err
	}
	acknowledged := make([]time.Time, min(editsPerSecond*editSeconds, int(b.deployed)-1))
	var edits errgroup.Group
	tick := time.Tick(time.Second / editsPerSecond)
	for a := range app(len(acknowledged)) {
		<-tick
		edits.Go(func() error {
			err := b.api.Patch(types.MergePatchType).AbsPath(a.path("configmaps")).Param("fieldManager", "kubectl-edit").
				Body([]byte(`{"data":{"mode":"eager"}}`)).Do(ctx).Error()
			acknowledged[a] = time.Now()
			return err
		})
	}
	if err := edits.Wait(); err != nil {
		return err
	}
	for _, observer := range []struct {
		name string
		*arrivals
	}{{"a bare watch", watched}, {"driftd's verdict", &d.drifted}} {
		var delays []float64
		for a, at := range acknowledged {
			heard, err := observer.await(ctx, app(a).name())
			if err != nil {
				return fmt.Errorf("%s: %w", observer.name, err)
			}
			delays = append(delays, heard.Sub(at).Seconds()*1000)
		}
		slices.Sort(delays)
		fmt.Printf("| from a write to %s, at %d a second | median %.1f ms, p99 %.1f ms |\n", observer.name, editsPerSecond,
			delays[len(delays)/2], delays[len(delays)*99/100])
	}
	return nil
}

func (b *bench) bareWatch(ctx context.Context) (*arrivals, error) {
	var list metav1.List
	raw, err := b.api.Get().AbsPath("/api/v1/configmaps").Param("limit", "1").DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(raw, &list)
	}
	if err != nil {
		return nil, err
	}
	stream, err := b.api.Get().AbsPath("/api/v1/configmaps").Param("watch", "true").Param("resourceVersion", list.ResourceVersion).Stream(ctx)
	if err != nil {
		return nil, err
	}
	watched := &arrivals{}
	go func() {
		defer func() { _ = stream.Close() }()
		var event struct{ Object metav1.PartialObjectMetadata }
		for events := json.NewDecoder(stream); events.Decode(&event) == nil; {
			watched.note(event.Object.Name)
		}
	}()
	return watched, nil
}

// driftAll changes a label in every manifest, and times a scrape.
func (b *bench) driftAll(ctx context.Context, d *running, fleet string) error {
	for a := range b.deployed {
		if err := writeFile(filepath.Join(fleet, a.file()), strings.ReplaceAll(a.text(), "part-of: team", "part-of: crew")); err != nil {
			return err
		}
	}
	for deadline := time.Now().Add(10 * time.Minute); time.Now().Before(deadline); {
		pause(ctx, 5*time.Second)
		start := time.Now()
		exposition, err := d.scrape(ctx)
		if err != nil {
			return err
		}
		if int(sum(exposition, "driftd_objects", `state="drifted"`)) == b.large {
			fmt.Printf("| a scrape with everything drifted | %d ms, %d KiB; peak RSS by then %.0f MiB |\n",
				time.Since(start).Milliseconds(), len(exposition)/1024, peakMiB(d.pid()))
			return nil
		}
	}
	return fmt.Errorf("the %d objects never all drifted", b.large)
}
