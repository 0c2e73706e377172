// Package leader runs work on one replica at a time, chosen through a Lease.
package leader

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"

	"github.com/driftd/driftd/internal/report"
)

// DefaultLeaseDuration is what Kubernetes' own controllers use.
const DefaultLeaseDuration = 15 * time.Second

// Options names the Lease.
type Options struct {
	Namespace, Name string
	// LeaseDuration is how long the others wait for a silent leader. A Lease
	// holds whole seconds. A leader that cannot renew stops within four fifths of it.
	LeaseDuration time.Duration
	Log           *slog.Logger
}

// Elector competes for a Lease.
type Elector struct {
	options Options
	lock    *lock
}

// New prepares an Elector. It sends no request.
func New(config *rest.Config, options Options) (*Elector, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("name this replica: %w", err)
	}
	config = rest.CopyConfig(config)
	config.Timeout = options.LeaseDuration / 3 // so that one hung request does not cost the Lease
	config.QPS = -1
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	identity := host + "_" + strings.ToLower(rand.Text()[:8]) // a restarted container has the same host name
	options.Log = options.Log.With("lease", options.Namespace+"/"+options.Name, "identity", identity)
	return &Elector{options: options, lock: &lock{log: options.Log, Interface: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: options.Name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: identity},
	}}}, nil
}

// Run calls lead each time this replica wins the Lease, until ctx ends or lead
// fails. lead's context ends as soon as the Lease is lost, and the Lease is
// handed over only once lead has returned.
func (e *Elector) Run(ctx context.Context, lead func(context.Context) error) error {
	defer e.release(ctx)
	for ctx.Err() == nil {
		if err := e.term(ctx, lead); err != nil {
			return err
		}
	}
	return nil
}

const reasonLeaseRefused = "LeaseRefused" // this replica may not use the Lease, so it never writes

// Errors says why the API server last refused the Lease, or is nil if it did not.
func (e *Elector) Errors() []report.Error {
	if refusal := e.lock.refusal.Load(); refusal != nil {
		return []report.Error{{Reason: reasonLeaseRefused, Message: (*refusal).Error()}}
	}
	return nil
}

// term waits for the Lease, and leads until it is lost.
func (e *Elector) term(parent context.Context, lead func(context.Context) error) error {
	ctx, end := context.WithCancel(parent)
	defer end()
	e.lock.held, e.lock.onLost = false, end
	won := make(chan context.Context, 1)
	// ReleaseOnCancel stays off: it would hand the Lease over while lead still writes.
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          e.lock,
		LeaseDuration: e.options.LeaseDuration,
		RenewDeadline: e.options.LeaseDuration * 2 / 3,
		RetryPeriod:   e.options.LeaseDuration * 2 / 15,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(ctx context.Context) { won <- ctx },
			OnStoppedLeading: end,
		},
	})
	if err != nil {
		return err
	}
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		elector.Run(ctx)
	}()

	select {
	case <-stopped:
		return nil
	case leading := <-won:
		e.options.Log.Info("leading")
		err = lead(leading)
		if err == nil || leading.Err() != nil && errors.Is(err, context.Canceled) {
			err = nil
			<-leading.Done()
		}
	}
	end()
	<-stopped
	if err == nil && parent.Err() == nil {
		e.options.Log.Warn("lost the Lease, and stopped writing")
	}
	return err
}

// release spares the next leader the wait for the Lease to expire.
func (e *Elector) release(ctx context.Context) {
	if !e.lock.held {
		return
	}
	ctx = context.WithoutCancel(ctx)
	// A renewal that was cancelled on its way may still land between the read and the write.
	err := retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := e.lock.Interface.Get(ctx)
		if err != nil || record.HolderIdentity != e.lock.Identity() {
			return err
		}
		record.HolderIdentity = ""
		return e.lock.Interface.Update(ctx, *record)
	})
	if err != nil {
		e.options.Log.Warn("cannot hand over the Lease, so it will expire", "error", err)
	}
}
