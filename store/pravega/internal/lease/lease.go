package lease

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"sync/atomic"

	"reel/store"
	"reel/store/pravega/internal/segment"
)

// noEpoch marks a lease that is not yet claimed, or is lost.
const noEpoch = -1

// Lease is the ownership of one segment.
type Lease struct {
	scope *scope
	key   string
	// value is the session's key, a space, and what tells this lease from the session's others.
	value []byte
	epoch atomic.Int64
	// offered means that the claim was sent, and so may be stored whatever the reply.
	offered bool
}

// A stream that is deleted and made again has a new segment, and so no owner.
func claimKey(target *segment.Segment) string {
	return fmt.Sprintf("claim/%s/%d", target.Name.Stream, target.ID)
}

// sessionOf is empty for an absent claim.
func sessionOf(claim store.Entry) string {
	key, _, _ := bytes.Cut(claim.Value, []byte(" "))
	return string(key)
}

// Acquire fails with store.ErrOwned as soon as an owner shows a sign of life.
func (r *Registry) Acquire(ctx context.Context, target *segment.Segment) (*Lease, error) {
	s := r.scope(target.Name.Scope)
	l := &Lease{scope: s, key: claimKey(target), value: []byte(s.session.key + " " + rand.Text())}
	l.epoch.Store(noEpoch)
	s.mu.Lock()
	_, taken := s.held[l.key]
	if !taken {
		s.held[l.key] = l
	}
	s.mu.Unlock()
	if taken {
		return nil, fmt.Errorf("%w (in this process)", store.ErrOwned)
	}
	s.session.addUsers(1)
	if err := l.claim(ctx); err != nil {
		l.forget()
		if l.offered && !errors.Is(err, store.ErrOwned) {
			go l.withdrawEventually()
		}
		return nil, err
	}
	return l, nil
}

func (l *Lease) claim(ctx context.Context) error {
	s := l.scope
	for {
		var rival store.Entry
		err := s.cluster.Retry(ctx, func() error {
			epoch, err := s.session.confirm(ctx)
			if err != nil {
				return err
			}
			claim, owner, err := s.others.inspect(ctx, l.key)
			if err != nil {
				return err
			}
			// A claim of this session is left over from a lease that is gone.
			if len(owner.Value) > 0 && string(owner.Key) != s.session.key {
				rival = owner
				return store.ErrConflict
			}
			l.offered = true
			return l.store(ctx, claim.Version, epoch)
		})
		if !errors.Is(err, store.ErrConflict) {
			return err
		}
		if rival.Key != nil {
			if err := s.others.evictIfSilent(ctx, rival); err != nil {
				return err
			}
		}
	}
}

func (l *Lease) store(ctx context.Context, over store.Version, epoch int64) error {
	_, err := l.scope.table.Put(ctx, store.Entry{Key: []byte(l.key), Value: l.value, Version: over})
	if err == nil {
		l.epoch.Store(epoch)
	}
	return err
}

// Confirm makes one attempt to be sure of the lease, and fails with
// store.ErrFenced if it is lost. While the session is in good health it asks no server.
func (l *Lease) Confirm(ctx context.Context) error {
	epoch, err := l.scope.session.confirm(ctx)
	if err != nil || epoch == l.epoch.Load() {
		return err
	}
	// Rewriting the claim defeats a newcomer who saw it while the session was gone.
	return l.ifStillMine(ctx, func(version store.Version) error { return l.store(ctx, version, epoch) })
}

func (l *Lease) ifStillMine(ctx context.Context, change func(store.Version) error) error {
	for {
		claims, err := l.scope.table.Get(ctx, []byte(l.key))
		if err != nil {
			return err
		}
		if !bytes.Equal(claims[0].Value, l.value) {
			return store.ErrFenced
		}
		if err := change(claims[0].Version); !errors.Is(err, store.ErrConflict) {
			return err
		}
	}
}

// Release gives up the lease: now if it can, and otherwise when the cluster is back.
func (l *Lease) Release(ctx context.Context) {
	if err := l.scope.cluster.Retry(ctx, func() error { return l.withdraw(ctx) }); err != nil {
		go l.withdrawEventually()
	}
	l.forget()
}

func (l *Lease) withdraw(ctx context.Context) error {
	err := l.ifStillMine(ctx, func(version store.Version) error { return l.scope.table.Delete(ctx, []byte(l.key), version) })
	if errors.Is(err, store.ErrFenced) {
		return nil
	}
	return err
}

func (l *Lease) withdrawEventually() {
	ctx := l.scope.cluster.Context()
	_ = l.scope.cluster.Persist(ctx, func() error { return l.withdraw(ctx) }) // At worst the claim ends with the session.
}

func (l *Lease) forget() {
	l.scope.session.addUsers(-1)
	l.scope.mu.Lock()
	defer l.scope.mu.Unlock()
	delete(l.scope.held, l.key)
}
