package snapshot

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"lineal/snapshot/internal/content"
)

// useRemotes lets the workspace read from its remotes what its own store lacks.
func (w *Workspace) useRemotes() error {
	sources, err := w.remoteSources()
	w.reader = content.NewReader(w.content, sources...)
	w.reader.Hint = w.unheardExpiry
	return err
}

// unheardExpiry tells of an expiry that an open remote has and the workspace has
// not pulled, so that content removed on purpose is not taken for lost.
func (w *Workspace) unheardExpiry(ctx context.Context) string {
	w.remotesMu.Lock()
	open := slices.Collect(maps.Values(w.remotes))
	w.remotesMu.Unlock()
	for _, far := range open {
		if far.current() == nil {
			continue
		}
		for expiry, err := range far.Records(ctx, KindExpiry) {
			if err == nil {
				_, err = w.Record(ctx, expiry.ID)
			}
			if errors.Is(err, ErrUnknown) {
				return "; versions were expired in " + far.name + " since the last pull, so pull to see which"
			}
		}
	}
	return ""
}

func (w *Workspace) remoteSources() (sources []content.Source, err error) {
	remotes, err := w.Remotes()
	for _, remote := range remotes {
		sources = append(sources, (&fallback{w: w, location: remote.URL}).source)
	}
	return sources, err
}

// A fallback is a remote that is opened when a read first needs it.
type fallback struct {
	w        *Workspace
	location string

	mu sync.Mutex
	// away is the last entry that had left files to a remote when this one was
	// looked at. After another, the remote may hold more than it did.
	away  uint64
	store *content.Store
	// failure is kept for a while, since a store that is down is slow to say so.
	failure error
	failed  time.Time
}

const forgetFailure = time.Minute

func (f *fallback) source(ctx context.Context) (*content.Store, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	var away uint64
	if st := f.w.current(); st != nil {
		away = st.away
	}
	if away == f.away && (f.store != nil || f.failure != nil && time.Since(f.failed) < forgetFailure) {
		return f.store, f.failure
	}
	store, err := f.open(ctx)
	if err == nil || ctx.Err() == nil {
		f.away, f.store, f.failure, f.failed = away, store, err, time.Now()
	}
	return store, err
}

func (f *fallback) open(ctx context.Context) (*content.Store, error) {
	r, err := f.w.remoteAt(ctx, f.location, "")
	if errors.Is(err, ErrNoRepository) && f.w.memoryOf(displayName(f.location)).seen().Number == 0 {
		return &content.Store{}, nil // nothing has been pushed to it yet
	}
	if err == nil {
		err = r.Refresh(ctx)
	}
	if err != nil {
		return nil, err
	}
	return r.content, nil
}
