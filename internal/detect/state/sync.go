package state

import (
	"context"
	"fmt"
	"maps"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/driftd/driftd/internal/backoff"
	"github.com/driftd/driftd/internal/cluster/configmap"
	"github.com/driftd/driftd/internal/wake"
)

const (
	fieldManager = "driftd-state"

	reasonUnreadable = "StateUnreadable" // the state ConfigMap is unreadable, damaged or from a newer driftd
	reasonNotSaved   = "StateNotSaved"   // a write to the state ConfigMap failed, and is retried

	// A save waits saveDelay for the changes that come together, and then saveInterval before the next.
	saveDelay    = 500 * time.Millisecond
	saveInterval = 2 * time.Second
	slowestRetry = 30 * time.Second

	requestTimeout  = 10 * time.Second
	lastSaveTimeout = 2 * time.Second
)

// Load reads the ConfigMap before any object is judged. A failure is reported, and Run tries again.
func (s *Store) Load(ctx context.Context) { s.refresh(ctx, false) }

// Run is for every replica. In a rolling update, the old one may save a finding
// after Load that this one did not see arrive, so Run reads the ConfigMap once
// more. After that it sends nothing, unless the ConfigMap cannot be used.
func (s *Store) Run(ctx context.Context) {
	if !s.awaitReady(ctx) {
		return
	}
	const untilSaved = saveDelay + saveInterval + time.Second
	for failures := 1; backoff.Sleep(ctx, backoff.Delay(untilSaved, slowestRetry, failures)); failures++ {
		if s.refresh(ctx, true) {
			return
		}
	}
}

// Lead saves each change until ctx ends, and then once more.
func (s *Store) Lead(ctx context.Context) {
	if !s.awaitReady(ctx) {
		return
	}
	s.refresh(ctx, true) // the last leader may have saved since
	s.changed.Send()
	for failures := 0; ; {
		wake.Wait(ctx, s.changed)
		if !backoff.Sleep(ctx, saveDelay) {
			break
		}
		pause := saveInterval
		failures++
		if s.save(ctx) {
			failures = 0
		} else {
			pause = backoff.Delay(saveDelay, slowestRetry, failures)
			s.changed.Send()
		}
		backoff.Sleep(ctx, pause)
	}
	last, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
	defer cancel()
	if !s.save(last) {
		s.save(last) // after a conflict, with what the first try has read
	}
}

// awaitReady reports true for a daemon that is ready, even if ctx has ended too: a leader then still saves.
func (s *Store) awaitReady(ctx context.Context) bool {
	wake.Wait(ctx, s.options.Ready)
	return wake.IsClosed(s.options.Ready)
}

func (s *Store) refresh(ctx context.Context, judged bool) bool {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	return s.read(ctx, judged)
}

// read takes in the ConfigMap, and reports whether it could be used. It is called with syncing held.
// Judged says that the objects have had their verdicts, so that inherited history needs another comparison.
func (s *Store) read(ctx context.Context, judged bool) bool {
	limited, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	known := s.stored
	s.stored = nil
	cm, err := configmap.Get(limited, s.options.Client, s.options.Name)
	if err != nil {
		if ctx.Err() == nil {
			s.failure.Set(s.options.Log, reasonUnreadable, fmt.Errorf("read the history in %s: %w", s.name(), err))
		}
		return false
	}
	records, err := decode(cm)
	if err == nil {
		err = s.inheritCursors(cm.Data[cursorsKey])
	}
	if err != nil {
		err = fmt.Errorf("%s is not used or overwritten: %w. Delete it to start afresh", s.name(), err)
		s.failure.Set(s.options.Log, reasonUnreadable, err)
		return false
	}
	s.stored = cm
	if known == nil {
		s.failure.Set(s.options.Log, "", nil)
	}
	differs := (known == nil || known.ResourceVersion != cm.ResourceVersion) && s.inherit(records)
	if judged {
		if differs {
			s.options.Reevaluate()
		}
		s.forgetClosed()
	}
	return true
}

// save reports whether the ConfigMap is up to date. It writes only over a version that it has understood.
func (s *Store) save(ctx context.Context) bool {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if s.stored == nil {
		s.read(ctx, true)
		return false // the objects take a moment to inherit what was read
	}
	err := s.write(ctx)
	wasDeleted := apierrors.IsNotFound(err) && s.stored.ResourceVersion != ""
	if configmap.IsRace(err) || wasDeleted {
		s.read(ctx, true)
		return false
	}
	if ctx.Err() == nil {
		s.failure.Set(s.options.Log, reasonNotSaved, err)
	}
	return err == nil
}

func (s *Store) write(ctx context.Context) error {
	s.forgetClosed()
	records := s.records()
	text, omitted, err := encode(records)
	if err != nil {
		return err
	}
	s.mu.Lock()
	s.omitted = omitted
	s.mu.Unlock()
	notified, err := s.encodeCursors()
	if err != nil {
		return err
	}
	old := s.stored.Data[dataKey]
	if (old == text || old == "" && len(records) == 0) && notified == s.stored.Data[cursorsKey] {
		return nil
	}

	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	next := s.stored.DeepCopy()
	next.Data = map[string]string{}
	maps.Copy(next.Data, s.stored.Data)
	next.Data[dataKey] = text
	if notified != "" {
		next.Data[cursorsKey] = notified
	}
	next, err = configmap.Put(ctx, s.options.Client, next, fieldManager)
	if err != nil {
		return fmt.Errorf("save the history in %s: %w", s.name(), err)
	}
	s.stored = next
	return nil
}
