package source

import (
	"context"
	"sync"
)

// Merge returns a source that supplies all that these do. One that is slow or
// fails holds up only the Followers after it.
func Merge(sources ...Source) Source { return merged(sources) }

type merged []Source

func (m merged) Run(ctx context.Context, publish func(*Snapshot)) {
	var mu sync.Mutex
	latest := make([]*Snapshot, len(m))
	for i := range latest {
		latest[i] = &Snapshot{Pending: true}
	}
	m.feedFollowers(latest, 0)

	var running sync.WaitGroup
	for i, s := range m {
		running.Go(func() {
			s.Run(ctx, func(snapshot *Snapshot) {
				mu.Lock()
				defer mu.Unlock()
				latest[i] = snapshot
				m.feedFollowers(latest, i+1)
				publish(join(latest))
			})
		})
	}
	running.Wait()
}

// feedFollowers gives each Follower, from the source at index first on, what the sources before it supply.
func (m merged) feedFollowers(latest []*Snapshot, first int) {
	for i := first; i < len(m); i++ {
		if follower, ok := m[i].(Follower); ok {
			if upstream := join(latest[:i]); !upstream.Pending {
				follower.Follow(upstream)
			}
		}
	}
}

func join(snapshots []*Snapshot) *Snapshot {
	all := &Snapshot{}
	for _, s := range snapshots {
		all.Applications = append(all.Applications, s.Applications...)
		all.Pending = all.Pending || s.Pending
		all.Errors = append(all.Errors, s.Errors...)
		all.Reads = append(all.Reads, s.Reads...)
		all.Notes = append(all.Notes, s.Notes...)
		all.HelmReleases = append(all.HelmReleases, s.HelmReleases...)
	}
	all.dropBuiltFromPaths()
	return all
}

// Load runs a source until its first complete snapshot. It fails only if ctx ends first.
func Load(ctx context.Context, s Source) (*Snapshot, error) {
	running, stop := context.WithCancel(ctx)
	defer stop()
	var complete *Snapshot
	s.Run(running, func(snapshot *Snapshot) {
		if complete == nil && !snapshot.Pending && running.Err() == nil {
			complete = snapshot
			stop()
		}
	})
	if complete == nil {
		return nil, context.Cause(ctx)
	}
	return complete, nil
}
