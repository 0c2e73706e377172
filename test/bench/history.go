package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/driftd/driftd/internal/output/history"
	"github.com/driftd/driftd/internal/report"
)

const (
	recentEvents = 1000
	auditEvents  = 300_000
)

// recording times verdicts with the database on.
func (b *bench) recording(ctx context.Context) error {
	fleet, err := b.fleet(ctx, b.small)
	if err != nil {
		return err
	}
	d, err := b.start(ctx, fleet, b.small, "--data-dir="+filepath.Join(b.dir, "recording"))
	if err != nil {
		return err
	}
	defer d.stop()
	heading(fmt.Sprintf("The daemon with %d objects and --data-dir", b.small), "", "measured")
	return b.latency(ctx, d, fleet)
}

// historyQuery times `driftd history` for the same recent events, behind few and behind many older ones.
func (b *bench) historyQuery(ctx context.Context) error {
	fleet, err := b.fleet(ctx, 100)
	if err != nil {
		return err
	}
	heading(fmt.Sprintf("`driftd history --since`, for the latest %d events", recentEvents), "events kept", "file MiB", "ready after s", "ms", "to the first")
	var base time.Duration
	for _, events := range []int{10_000, 1_000_000} {
		dir := filepath.Join(b.dir, fmt.Sprint("history-", events))
		since, err := fillHistory(dir, events)
		if err != nil {
			return err
		}
		d, err := b.start(ctx, fleet, 100, "--data-dir="+dir, "--history-max-size=4Gi")
		if err != nil {
			return err
		}
		took, err := medianTime(9, func() *exec.Cmd {
			return b.command(ctx, b.driftd, "history", d.statusURL, "--since="+since.Format(time.RFC3339Nano))
		})
		d.stop()
		info, statErr := os.Stat(filepath.Join(dir, "history.db"))
		if err := errors.Join(err, statErr); err != nil {
			return err
		}
		if base == 0 {
			base = took
		}
		fmt.Printf("| %d | %d | %.1f | %d | %.1fx |\n", events, info.Size()>>20, d.startUp.Seconds(), took.Milliseconds(), took.Seconds()/base.Seconds())
	}
	return nil
}

// fillHistory records releases, and returns when the latest recentEvents of them began.
func fillHistory(dir string, events int) (since time.Time, err error) {
	store := history.Open(history.Options{Dir: dir, Log: slog.Default()})
	recorder := history.NewRecorder(store, "bench", func(*history.Event) {})
	for i := range events {
		if i == events-recentEvents {
			since = time.Now()
		}
		recorder.Observe(report.Change{Revision: fmt.Sprint(i), Write: &report.Write{Action: report.Updated, Object: &report.Object{
			APIVersion: "apps/v1", Kind: "Deployment", Namespace: "shop", Name: fmt.Sprint("web-", i%1000), Cause: report.Release,
			Fields: []report.Field{{Path: `.spec.template.spec.containers[name="web"].image`, Desired: []byte(`"web:1"`), Live: []byte(`"web:2"`)}},
		}}})
		if i%10_000 == 0 {
			store.SetCursor("bench", time.Now()) // waits for the disk
		}
	}
	return since, store.Close()
}

// auditLog times check with a large log, less check without it, beside jq picking the same writes.
func (b *bench) auditLog(ctx context.Context) error {
	fleet, err := b.fleet(ctx, 100)
	if err != nil {
		return err
	}
	log := filepath.Join(b.dir, "audit.log")
	size, err := writeAuditLog(log)
	if err != nil {
		return err
	}
	const filter = `select(.stage == "ResponseComplete" and .verb == "patch" and .objectRef.name == "web-1") | .user.username`
	var times []time.Duration
	for _, command := range [][]string{{b.driftd, "check", fleet}, {b.driftd, "check", fleet, "--audit-log", log}, {"jq", filter, log}} {
		took, err := medianTime(3, func() *exec.Cmd { return b.command(ctx, command[0], command[1:]...) })
		if err != nil {
			return err
		}
		times = append(times, took)
	}
	heading(fmt.Sprintf("An audit log of %d events, %d MiB", auditEvents, size>>20), "reader", "s")
	fmt.Printf("| driftd check --audit-log | %.1f |\n| jq | %.1f |\n", (times[1] - times[0]).Seconds(), times[2].Seconds())
	return nil
}

func writeAuditLog(path string) (size int, err error) {
	const event = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"%036d","stage":"ResponseComplete",` +
		`"requestURI":"/apis/apps/v1/namespaces/shop/deployments/web-%[2]d?fieldManager=kubectl-set","verb":%[3]q,` +
		`"user":{"username":"ada@example.com","groups":["platform","system:authenticated"]},"sourceIPs":["192.0.2.1"],` +
		`"userAgent":"kubectl/v1.34.0 (linux/amd64) kubernetes/0000000","objectRef":{"resource":"deployments","namespace":"shop",` +
		`"name":"web-%[2]d","apiGroup":"apps","apiVersion":"v1"},"responseStatus":{"metadata":{},"code":200},` +
		`"requestReceivedTimestamp":"2026-01-05T09:30:00.000000Z","stageTimestamp":"2026-01-05T09:30:00.010000Z",` +
		`"annotations":{"authorization.k8s.io/decision":"allow","authorization.k8s.io/reason":"RBAC: allowed by a RoleBinding"}}` + "\n"
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	out, verbs := bufio.NewWriter(file), strings.Fields("get get list patch")
	for i := range auditEvents {
		n, _ := fmt.Fprintf(out, event, i, i%1000, verbs[i%len(verbs)]) // Flush returns the error
		size += n
	}
	return size, errors.Join(out.Flush(), file.Close())
}

func medianTime(runs int, command func() *exec.Cmd) (time.Duration, error) {
	var times []time.Duration
	for range runs {
		cmd, start := command(), time.Now()
		if err := cmd.Run(); err != nil {
			return 0, fmt.Errorf("%s: %w", cmd, err)
		}
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	return times[runs/2], nil
}
