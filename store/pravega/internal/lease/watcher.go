package lease

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

const (
	lookInterval = 100 * time.Millisecond
	// For a while after an outage, an owner gets longer to find its way back.
	recoveryPeriod, recoverySilenceLimit = 30 * time.Second, 10 * time.Second

	// Owned gives up on a session that it has seen stand still for this long.
	ownedSilenceLimit = 5 * time.Second
	// With nothing else to go by, it trusts the owner's clock this far.
	clockTolerance = 10 * time.Second
)

// watcher judges other clients' sessions.
type watcher struct {
	cluster   *segment.Cluster
	table     *segment.Table
	evictions singleflight.Group

	mu        sync.Mutex
	owners    map[string]string // the session last seen in each claim
	sightings map[string]sighting
}

// sighting brackets, by this machine's clock, when a session's version was written.
type sighting struct {
	version             store.Version
	before, first, last time.Time // the last look that missed it, and the first and last that saw it
}

// inspect reads a claim and its session. Either has no value if it is absent.
func (w *watcher) inspect(ctx context.Context, key string) (claim, owner store.Entry, err error) {
	w.mu.Lock()
	expected := w.owners[key]
	w.mu.Unlock()
	for {
		keys := [][]byte{[]byte(key)}
		if expected != "" {
			keys = append(keys, []byte(expected))
		}
		entries, err := w.table.Get(ctx, keys...)
		if err != nil {
			return claim, owner, err
		}
		claim = entries[0]
		actual := sessionOf(claim)
		w.remember(key, actual)
		switch actual {
		case "":
			return claim, owner, nil
		case expected:
			return claim, entries[1], nil
		}
		expected = actual
	}
}

func (w *watcher) remember(claimKey, sessionKey string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if former := w.owners[claimKey]; former != sessionKey {
		delete(w.sightings, former)
	}
	if w.owners[claimKey] = sessionKey; sessionKey == "" {
		delete(w.owners, claimKey)
	}
}

// seemsAlive judges a session that was just read, without waiting.
func (w *watcher) seemsAlive(owner store.Entry) bool {
	if len(owner.Value) == 0 {
		return false
	}
	now := time.Now()
	w.mu.Lock()
	defer w.mu.Unlock()
	seen, known := w.sightings[string(owner.Key)]
	if !known || seen.version != owner.Version {
		seen = sighting{version: owner.Version, before: seen.last, first: now}
	}
	seen.last = now
	w.sightings[string(owner.Key)] = seen
	return seen.suggestsLife(parseBeat(owner).Time)
}

func (s sighting) suggestsLife(ownersTime time.Time) bool {
	if s.last.Sub(s.first) > ownedSilenceLimit {
		return false
	}
	return s.last.Sub(s.before) < clockTolerance || s.last.Sub(ownersTime) < clockTolerance
}

// evictIfSilent returns once the session is gone, or fails with store.ErrOwned.
// The streams of one dead process share one wait.
func (w *watcher) evictIfSilent(ctx context.Context, owner store.Entry) error {
	verdict := w.evictions.DoChan(string(owner.Key), func() (any, error) { return nil, w.watch(w.cluster.Context(), owner) })
	select {
	case result := <-verdict:
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// watch counts looks rather than time, since an owner cannot be blamed for
// silence while the cluster was not answering either.
func (w *watcher) watch(ctx context.Context, owner store.Entry) error {
	lastBeat := parseBeat(owner).Time
	for silence := time.Duration(0); ; silence += lookInterval {
		time.Sleep(lookInterval)
		var entries []store.Entry
		err := w.cluster.Retry(ctx, func() (err error) {
			if silence >= patience(time.Since(w.cluster.LastOutage()), w.cluster.ConnectedAt().Sub(lastBeat)) {
				if err = w.table.Delete(ctx, owner.Key, owner.Version); errors.Is(err, store.ErrConflict) {
					err = nil
				}
			}
			if err == nil {
				entries, err = w.table.Get(ctx, owner.Key)
			}
			if err != nil {
				silence = 0
			}
			return err
		})
		if err != nil || len(entries[0].Value) == 0 {
			return err
		}
		if entries[0].Version != owner.Version {
			return fmt.Errorf("%w (%s)", store.ErrOwned, parseBeat(owner).Process)
		}
	}
}

// patience is how much silence to watch. unseen is how long the owner had been
// silent when this client connected: that may have been an outage, and the longer
// one lasts, the longer an owner takes to return. A wrong clock can misjudge
// unseen, but never takes the result below the limit that owners rely on.
func patience(sinceOutage, unseen time.Duration) time.Duration {
	if sinceOutage < recoveryPeriod || unseen > recoverySilenceLimit/2 {
		return recoverySilenceLimit
	}
	return 2 * max(unseen, silenceLimit/2)
}
