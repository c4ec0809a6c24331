package lease

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

const (
	beatInterval = 500 * time.Millisecond
	// A session that is silent for this long may be deleted.
	silenceLimit = 3 * time.Second
)

// beat is the value of a session's entry.
type beat struct {
	Process string    `json:"process"`
	Time    time.Time `json:"time"`
}

func parseBeat(entry store.Entry) (b beat) {
	_ = json.Unmarshal(entry.Value, &b) // Ownership rests on the version alone.
	return b
}

// session keeps this client's entry moving while it has users.
type session struct {
	cluster *segment.Cluster
	table   *segment.Table
	key     string
	process string
	wake    chan struct{}
	stop    context.CancelFunc

	mu    sync.Mutex
	users int
	// epoch counts the times that the entry was made. A claim from an earlier
	// epoch was unprotected for a while.
	epoch     int64
	renewedAt time.Time
	next      *renewal
}

// renewal is the outcome of one attempt to rewrite the entry.
type renewal struct {
	done  chan struct{}
	epoch int64
	err   error
}

func newSession(cluster *segment.Cluster, table *segment.Table) *session {
	host, _ := os.Hostname() // It only helps a person to find the owner.
	return &session{
		cluster: cluster, table: table, key: "session/" + rand.Text(), process: fmt.Sprintf("process %d on %s", os.Getpid(), host),
		wake: make(chan struct{}, 1), next: &renewal{done: make(chan struct{})},
	}
}

// addUsers takes a positive or negative count.
func (s *session) addUsers(count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop == nil {
		var ctx context.Context
		ctx, s.stop = context.WithCancel(s.cluster.Context())
		go s.keepAlive(ctx)
	}
	if s.users += count; s.users == count {
		select {
		case s.wake <- struct{}{}:
		default:
		}
	}
}

// vouchesFor reports whether a claim made in epoch cannot have been taken.
func (s *session) vouchesFor(epoch int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return epoch == s.epoch && time.Since(s.renewedAt) < silenceLimit
}

// confirm returns the epoch. If the entry may have been deleted, it first waits for one renewal.
func (s *session) confirm(ctx context.Context) (int64, error) {
	s.mu.Lock()
	epoch, fresh, next := s.epoch, time.Since(s.renewedAt) < silenceLimit, s.next
	s.mu.Unlock()
	if fresh {
		return epoch, nil
	}
	select {
	case <-next.done:
		return next.epoch, next.err
	case <-ctx.Done():
		return 0, ctx.Err()
	case <-s.cluster.Context().Done():
		return 0, segment.ErrClosed
	}
}

func (s *session) keepAlive(ctx context.Context) {
	version := store.Absent
	for {
		var due <-chan time.Time
		s.mu.Lock()
		used := s.users > 0
		s.mu.Unlock()
		if used {
			due = time.After(beatInterval)
			version = s.renew(ctx, version)
		}
		select {
		case <-due:
		case <-s.wake:
		case <-ctx.Done():
			return
		}
	}
}

// renew rewrites the entry, last known to have version, and tells those who wait.
func (s *session) renew(ctx context.Context, version store.Version) store.Version {
	started, remade := time.Now(), false
	value, _ := json.Marshal(beat{s.process, started}) // cannot fail
	var err error
	for {
		remade = remade || version == store.Absent
		var versions []store.Version
		if versions, err = s.table.Put(ctx, store.Entry{Key: []byte(s.key), Value: value, Version: version}); err == nil {
			version = versions[0]
		}
		if !errors.Is(err, store.ErrConflict) {
			break
		}
		// Either it was deleted, or a renewal whose reply was lost did arrive.
		var entries []store.Entry
		if entries, err = s.table.Get(ctx, []byte(s.key)); err != nil {
			break
		}
		version = entries[0].Version
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if remade {
		s.epoch++
	}
	if err == nil {
		s.renewedAt = started
	}
	s.next.epoch, s.next.err = s.epoch, err
	close(s.next.done)
	s.next = &renewal{done: make(chan struct{})}
	return version
}

func (s *session) end(ctx context.Context) {
	s.mu.Lock()
	stop := s.stop
	s.mu.Unlock()
	if stop != nil {
		stop()
		_ = s.table.Delete(ctx, []byte(s.key), store.AnyVersion) // If it stays, it is silent.
	}
}
